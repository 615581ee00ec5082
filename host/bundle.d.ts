// `npm run build` makes bundle.js from install.js and all that it imports.
export * from './install.js'
