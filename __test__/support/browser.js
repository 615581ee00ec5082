import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium } from 'playwright-core'
import { defer, PATIENCE_MS } from './basics.js'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'chrome.exe']
const OFFLINE = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
]

/** The browser that `CHROMIUM` names, or one on the `PATH`, or else Chrome from its usual place. */
export async function startBrowser(t) {
  const candidates = process.env.PATH.split(delimiter).flatMap((folder) =>
    NAMES.map((name) => join(folder, name)),
  )
  const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync)
  const browser = await chromium.launch({
    ...(executablePath ? { executablePath } : { channel: 'chrome' }),
    args: OFFLINE,
  })
  defer(t, () => browser.close())
  return browser
}

/** A blank page, closed when the test ends. An uncaught error on it fails the test. */
export async function newPage(t, browser, options = {}) {
  const page = await browser.newPage({ locale: 'en-US', ...options })
  const errors = []
  page.on('pageerror', (error) => errors.push(error))
  page.setDefaultTimeout(PATIENCE_MS)
  // DSH greets a new home with a notice that covers the page.
  const dismiss = page.getByRole('dialog').getByRole('button', { name: /^(Continue|继续)$/ })
  await page.addLocatorHandler(dismiss, () => dismiss.click())
  defer(t, async () => {
    await page.close()
    if (errors.length > 0) throw errors[0]
  })
  return page
}
