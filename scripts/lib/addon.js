import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { bundleScripts } from './bundle.js'
import { installDependencies, readJson, root, sha256 } from './project.js'
import { run } from './run.js'

const addons = join(root, 'npm')

/**
 * Builds the addon into `npm/<platform>/`, its types into `native.d.ts`, and the bundle that loads it.
 * @param {{ debug?: boolean, target?: string }} [options] A target that ends in a glibc version, such as
 *   `aarch64-unknown-linux-gnu.2.17`, is linked by cargo-zigbuild.
 */
export async function buildAddon({ debug = false, target } = {}) {
  await installDependencies()
  await bundleScripts()
  const [triple, glibc] = target?.split('.') ?? []
  const platform = triple ? platformOf(triple) : `${process.platform}-${process.arch}`
  const profile = debug ? 'debug' : 'release'
  const output = join(await targetDirectory(), triple ?? '', profile)
  const typeDefDir = join(output, 'napi-types')
  mkdirSync(typeDefDir, { recursive: true })

  // Cargo skips link-time optimization if it also builds the rlib, which only the Rust tests need.
  const args = ['rustc', '--lib', '--crate-type=cdylib', ...(target ? ['--target', target] : [])]
  const env = { ...process.env, NAPI_TYPE_DEF_TMP_FOLDER: typeDefDir, ...(!debug && releaseFlags(platform)) }
  await run(glibc ? 'cargo-zigbuild' : 'cargo', debug ? args : [...args, '--release', '--locked'], {
    cwd: root,
    env,
    stdio: ['ignore', 2, 2],
  })

  const binary = readFileSync(join(output, libraryName(platform)))
  const build = { size: binary.length, sha256: sha256(binary), profile }
  const folder = join(addons, platform)
  await writeTypes(typeDefDir)
  mkdirSync(folder, { recursive: true })
  // Writing in place would crash any process that has the old addon loaded.
  writeFileSync(join(folder, 'partial'), binary)
  renameSync(join(folder, 'partial'), join(folder, 'dsh-tabbit-brain.node'))
  writeFileSync(join(folder, 'build.json'), `${JSON.stringify(build)}\n`)
  return { platform, ...build }
}

/**
 * @param {string} platform
 * @returns {{ size: number, sha256: string, profile: string } | undefined}
 */
export function recordedBuild(platform) {
  const record = join(addons, platform, 'build.json')
  return existsSync(record) ? readJson(record) : undefined
}

/** @returns {Promise<string>} */
export async function targetDirectory() {
  const metadata = await run('cargo', ['metadata', '--no-deps', '--format-version=1'], { cwd: root })
  return JSON.parse(metadata).target_directory
}

/** @param {string} typeDefDir */
async function writeTypes(typeDefDir) {
  const { generateTypeDef } = await import('@napi-rs/cli')
  const dtsHeader = `// Generated from src/node/ by \`npm run build\`.
export as namespace Native
export type Callback<I, O> = (input: I, id: number) => Promise<[error: string | null, output?: O]>
export type Operation<I, O> = Callback<I, [O] extends [undefined] ? unknown : O>
`
  const { dts } = await generateTypeDef({ typeDefDir, cwd: root, dtsHeader, constEnum: false })
  writeFileSync(join(root, 'native.d.ts'), dts || `${dtsHeader}export {}\n`)
}

/**
 * Keeps the builder's folders out of panic messages, and spares Windows users the Visual C++ runtime.
 * @param {string} platform
 */
function releaseFlags(platform) {
  const flags = [
    ...(process.env.RUSTFLAGS?.split(' ').filter(Boolean) ?? []),
    `--remap-path-prefix=${homedir()}=~`,
    `--remap-path-prefix=${process.env.CARGO_HOME ?? join(homedir(), '.cargo')}=cargo`,
    // At `opt-level = "z"` too little is inlined: this parses a reply a quarter faster, at the same size.
    '-Cllvm-args=-inline-threshold=50',
    // Frame pointers make the unwinding tables much smaller.
    platform.startsWith('win32') ? '-Ctarget-feature=+crt-static' : '-Cforce-frame-pointers=yes',
  ]
  return { CARGO_ENCODED_RUSTFLAGS: flags.join('\x1f') }
}

/** @param {string} triple */
function platformOf(triple) {
  const parts = /^(x86_64|aarch64)-.*(windows|darwin|linux)/.exec(triple)
  if (!parts) throw new Error(`Cannot cross-build for ${triple}. Build on that machine, without --target.`)
  return `${parts[2] === 'windows' ? 'win32' : parts[2]}-${parts[1] === 'x86_64' ? 'x64' : 'arm64'}`
}

/** @param {string} platform */
function libraryName(platform) {
  if (platform.startsWith('win32')) return 'dsh_tabbit_brain.dll'
  return `libdsh_tabbit_brain.${platform.startsWith('darwin') ? 'dylib' : 'so'}`
}
