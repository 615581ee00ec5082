// Generated from src/node/ by `npm run build`.
export {}
