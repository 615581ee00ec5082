// The settings card, as a user finds it.
import { writeFiles } from './basics.js'
import { createHome } from './home.js'

/** The gateway is named in the row, so that no reset can lead the card to the default port. */
export async function startWeb(t, stored = {}, options = {}) {
  const home = await createHome(t, options)
  writeFiles(home.path, {
    'cordis.patch.yml': [{ id: 'tabbit-brain', config: { gatewayUrl: home.gateway.url } }],
    'settings.yaml': { 'tabbit-brain': stored },
  })
  return { home, gateway: home.gateway, web: await home.startWeb() }
}

export async function showPlugins(page, web) {
  await page.goto(web.url)
  await page.getByRole('button', { name: /^(Settings|设置)$/ }).click()
  await page.getByRole('button', { name: /^(Plugins|插件)$/ }).click()
}

export function cardOn(page) {
  const form = page.getByRole('form', { name: 'Tabbit Brain' })
  const button = (name) => form.getByRole('button', { name, exact: true })
  const field = (label) => form.getByLabel(label, { exact: true })
  const shows = (text) => form.getByText(text).first().waitFor()
  return {
    form,
    button,
    field,
    shows,
    toggle: () => page.getByRole('button', { name: /^Tabbit Brain/ }).press('Enter'),
    async save() {
      await button('Save').click()
      await shows(/^Saved\.$/)
    },
    /** What a screen reader says about a field once it is marked as bad. */
    async refusal(label) {
      const control = field(label).and(form.locator('[aria-invalid=true]'))
      return form.locator(`[id="${await control.getAttribute('aria-describedby')}"]`).innerText()
    },
  }
}

export async function storedIn(web) {
  const { namespaces } = await web.api('settings.describe')
  return namespaces.find(({ ns }) => ns === 'tabbit-brain').user
}
