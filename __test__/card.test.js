import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { loadAddon } from '../addon.js'
import { registerCard } from '../host/card.js'
import fields from '../settings.json' with { type: 'json' }
import { newPage, startBrowser } from './support/browser.js'
import { cardOn, showPlugins, startWeb, storedIn } from './support/card.js'
import { call, startGateway, until } from './support/index.js'

const MARKUP = '<img src=x onerror="throw 1">{{x}}'

/** A host that has `connection.fetch`, and whose `rpc.handle` throws. Gives the routes that it was handed. */
function newerHost(settings, register) {
  const routes = []
  const connection = {
    rpc: { handle: () => assert.fail('cannot get property "webServer" without inject') },
    fetch: { register: register ?? ((route) => routes.push(route)) },
  }
  const core = { plugin: new (loadAddon().Plugin)(settings, []), async refresh() {} }
  const ctx = { inject: (_services, apply) => apply(ctx), connection, subagents: {}, get() {} }
  registerCard(ctx, core, () => {})
  return routes
}

/** Runs in the page. Gives the card a newer DSH's services, and shows its slot where this DSH shows cards. */
function poseAsNewer({ service, base }) {
  const listeners = new Set()
  let snapshot = { status: 'ready', writable: true, base, user: {}, value: base }
  const store = {
    getSnapshot: () => snapshot,
    subscribe(listener) {
      listeners.add(listener)
      return () => listeners.delete(listener)
    },
    async mutate(ops) {
      if (!window.seen.isRefusing) {
        window.seen.writes.push(ops)
        snapshot = { ...snapshot, user: Object.fromEntries(ops.map(({ path, value }) => [path[0], value])) }
        for (const listener of listeners) listener()
      }
      if (service === 'configForms') return !window.seen.isRefusing
    },
  }
  window.seen = { writes: [] }
  const disguise = ({ slots, locale, connection, effect, on }) => {
    const name = 'settings.plugin.item'
    const ctx = {
      locale,
      effect,
      on,
      connection: { rpc: connection.rpc },
      [service]: service === 'configForms' ? { get: () => store } : { bind: () => store },
      inject: ([wanted], apply) => wanted === service && apply(ctx),
      slots: {
        inject: (_name, register) => slots.inject(name, register),
        register(slot, component) {
          window.seen.slot = slot
          return slots.register({ name, key: 'tabbit-brain' }, component)
        },
      },
    }
    return ctx
  }
  const load = ({ id, factory }) =>
    window.__ModuleLoader__.load({
      id,
      factory(require) {
        const { inject, apply } = factory(require)
        return { inject, apply: (ctx) => apply(disguise(ctx)) }
      },
    })
  return { __ModuleLoader__: { load } }
}

test('the settings card', async (t) => {
  const [{ home, gateway, web }, browser] = await Promise.all([startWeb(t), startBrowser(t)])
  gateway.models = ['DeepSeek-V4.1-Flash', MARKUP]
  const page = await newPage(t, browser)
  const card = cardOn(page)
  const { form, button, field, shows } = card

  await t.test('probes nothing until it is opened, and then spends nothing', async () => {
    await showPlugins(page, web)
    await page.getByRole('button', { name: /^Tabbit Brain/ }).waitFor()
    await page.waitForLoadState('networkidle')
    assert.deepEqual(gateway.probes, [])
    await card.toggle()
    await shows('Gateway is up')
    await shows(gateway.url)
    assert.deepEqual(gateway.requests, [])
  })

  await t.test('shows the common settings, and the rest on request', async () => {
    for (const { label, common } of fields) assert.equal(await field(label.en).isVisible(), common, label.en)
    await form.getByText('More settings').press('Enter')
    for (const { description } of fields) await shows(description.en)
  })

  await t.test('refuses a bad value beside its field, and saves nothing', async () => {
    await field('Start folder').fill('~/gateway')
    await field('Parallel requests').fill(MARKUP)
    await form.getByText('More settings').click()
    await button('Save').click()
    await shows('Not saved.')
    assert.equal(
      await card.refusal('Parallel requests'),
      `“Parallel requests” must be a whole number from 1 to 256, not ${JSON.stringify(MARKUP)}. Example: 4`,
    )
    assert.equal(await page.evaluate(() => document.activeElement.name), 'maxConcurrency')
    assert.deepEqual(await storedIn(web), {})
  })

  await t.test('keeps edits while it is closed, until they are discarded', async () => {
    await card.toggle()
    await page.getByRole('button', { name: /^Tabbit Brain.*Unsaved/ }).click()
    assert.equal(await field('Start folder').inputValue(), '~/gateway')
    await button('Discard').click()
    assert.equal(await field('Start folder').inputValue(), '')
  })

  await t.test('saves every setting in its plain form, and resets each', async (t) => {
    const other = await startGateway(t)
    await form.locator('details').evaluate((fold) => fold.setAttribute('open', ''))
    const expected = {}
    for (const { name, type, label, choices, min } of fields) {
      const value = { url: other.url, boolean: true, integer: min + 1, choice: choices?.[0] }[type] ?? 'other'
      expected[name] = value
      if (type === 'boolean') await field(label.en).press('Space')
      else if (type === 'choice') await field(label.en).selectOption(value)
      else await field(label.en).fill(` ${value} `)
    }
    await card.save()
    assert.deepEqual(await storedIn(web), expected)
    await shows(other.url)

    for (const { label } of fields) await button(`Reset to default: ${label.en}`).press('Enter')
    await card.save()
    assert.deepEqual(await storedIn(web), {})
    assert.equal(await field('Gateway URL').inputValue(), gateway.url)
  })

  await t.test('shows an unset limit as automatic, and saves even the default when it is typed', async () => {
    assert.equal(await field('Input limit').inputValue(), '')
    assert.equal(await field('Input limit').getAttribute('placeholder'), 'Automatic')
    await field('Input limit').fill('19000')
    await card.save()
    assert.deepEqual(await storedIn(web), { inputLimitChars: 19000 })
  })

  await t.test('takes an emptied field for a reset, and Enter for Save', async () => {
    await web.updateSettings({ inputLimitChars: 8000 })
    await button('Reset to default: Input limit').waitFor()
    await field('Input limit').clear()
    await field('Gateway URL').clear()
    await field('Gateway URL').press('Enter')
    await shows(/^Saved\.$/)
    assert.deepEqual(await storedIn(web), {})
  })

  await t.test('offers the gateway’s models as text', async () => {
    await field("The gateway's models").selectOption({ label: MARKUP })
    await card.save()
    assert.deepEqual(await storedIn(web), { agentModel: MARKUP })
    assert.equal(await form.locator('img').count(), 0)
  })

  await t.test('sends a question only when asked to, and never again by itself', async () => {
    await button('Test connection').click()
    await shows('Ready to delegate.')
    assert.equal(gateway.requests.length, 0)
    await button('Test with a question').click()
    await form.getByRole('row', { name: /^OK Answer .*The child’s answer/ }).waitFor()
    assert.equal(gateway.requests[0].body.model, MARKUP)

    await field('Model').fill('unlisted')
    await card.save()
    await form.getByRole('table').waitFor({ state: 'detached' })
    await button('Test connection').click()
    await form.getByRole('row', { name: /^Failed Model .*unlisted.* Fix: Set “Model”/ }).waitFor()
    assert.equal(gateway.requests.length, 1)
  })

  await t.test('drops a question when it is closed', async () => {
    await web.updateSettings({ agentModel: 'DeepSeek-V4.1-Flash' })
    await until(async () => (await field('Model').inputValue()) !== 'unlisted')
    const release = gateway.hold()
    await button('Test with a question').click()
    const request = await gateway.request(1)
    await card.toggle()
    await request.closed
    release()
  })

  await t.test('reports a gateway that is down, and does not launch it', async () => {
    await gateway.stop()
    await web.updateSettings({ gatewayAutoStart: true, gatewayStartCommand: 'echo > launched' })
    await card.toggle()
    await shows('Gateway is down')
    await button('Test connection').click()
    await form.getByRole('row', { name: /^(Warning|Failed) Gateway/ }).waitFor()
    assert.throws(() => readFileSync(`${home.user}/launched`), { code: 'ENOENT' })
    await gateway.start()
  })

  await t.test('follows DSH into Chinese', async (t) => {
    await web.updateSettings({ preference: 'zh' }, 'locale')
    t.after(() => web.updateSettings({ preference: 'en' }, 'locale'))
    await button('保存').waitFor()
    for (const { label } of fields) assert.equal(await field(label.zh).count(), 1, label.zh)
  })

  await t.test('says so when it cannot reach the plugin', async (t) => {
    const page = await newPage(t, browser)
    await page.route('**/tabbit-brain/card', (route) => route.fulfill({ status: 404 }))
    await showPlugins(page, web)
    assert.match(await page.getByRole('alert').innerText(), /cannot reach the plugin.*404/)
  })

  const slots = {
    settingsScope: { name: 'settings.plugin.item', key: 'tabbit-brain' },
    configForms: { name: 'plugins.bundle.config', key: 'dsh-tabbit-brain' },
  }
  for (const [service, slot] of Object.entries(slots)) {
    await t.test(`works on a newer host with ${service}`, async (t) => {
      const base = { gatewayUrl: gateway.url }
      const [served] = newerHost(base)
      const page = await newPage(t, browser)
      await page.route(`${web.url}/tabbit-brain/card`, (route) => route.fulfill({ status: 405 }))
      await page.route(web.url + served.path, async (route) => {
        const response = await served.fetch(
          new Request(web.url, { method: 'POST', body: route.request().postData() }),
        )
        await route.fulfill({ json: await response.json() })
      })
      await page.route(/dsh-tabbit-brain\/client\.js/, async (route) => {
        const script = await (await route.fetch()).text()
        const body = `(window => {${script}})((${poseAsNewer})(${JSON.stringify({ service, base })}))`
        await route.fulfill({ contentType: 'text/javascript', body })
      })
      await showPlugins(page, web)
      const card = cardOn(page)
      if (service === 'settingsScope') await card.toggle()
      await card.shows('Gateway is up')

      await card.field('Gateway URL').fill('ftp://nowhere')
      await card.field('Model').fill('qwen3')
      await card.button('Save').click()
      await card.shows('Not saved.')
      await card.button('Reset to default: Gateway URL').click()
      await card.save()
      const writes = [[{ op: 'set', path: ['agentModel'], value: 'qwen3' }]]
      assert.deepEqual(await page.evaluate(() => window.seen), { slot, writes })

      await page.evaluate(() => (window.seen.isRefusing = true))
      await card.field('Model').fill('glm')
      await card.button('Save').click()
      await card.shows('DSH did not store the change.')
    })
  }
})

test('after a boot with bad settings', async (t) => {
  const stored = { maxConcurrency: 0, delegationStyle: ['keen'], agentmodel: MARKUP, diagnostics: 'Yes' }
  const script = [call('subagent_tabbit', { description: 'Plan eviction', prompt: 'Which policy?' })]
  const answer = ['Use an LRU.', 'Recency predicts reuse.']
  const [{ gateway, web }, browser] = await Promise.all([
    startWeb(t, stored, { script, answer }),
    startBrowser(t),
  ])
  const page = await newPage(t, browser)

  await t.test('the card marks each, and mends them in one save', async () => {
    await showPlugins(page, web)
    const card = cardOn(page)
    await card.toggle()
    assert.match(await card.refusal('Parallel requests'), /from 1 to 256, not 0/)
    assert.match(await card.refusal('Delegation style'), /not a list or a map/)
    await card.shows('Did you mean “Model”?')

    assert.ok(await card.field('Diagnostics').isChecked())

    await card.button('Remove: agentmodel').click()
    await card.field('Parallel requests').fill('2')
    await card.field('Delegation style').selectOption('standard')
    await card.save()
    assert.deepEqual(await storedIn(web), { maxConcurrency: 2, diagnostics: 'Yes' })
    await card.shows('Gateway is up')
  })

  await t.test('a follow-up typed on the child’s page reaches the gateway with only its thread', async () => {
    await (await web.createSession()).ask()
    await page.reload()
    await page.getByRole('treeitem', { name: /^A title/ }).click()
    await page.getByRole('button', { name: /^1 subagent/ }).click()
    await page.getByRole('treeitem', { name: /Plan eviction/ }).click()
    await page.getByText('Which policy?', { exact: true }).waitFor()
    await page.locator('textarea').fill('Why?')
    await page.keyboard.press('Enter')
    await page.getByText('Recency predicts reuse.').waitFor()

    const { messages, tools } = await gateway.request(1)
    assert.deepEqual(
      messages.slice(1).map(({ content }) => content),
      ['Which policy?', 'Use an LRU.', 'Why?'],
    )
    assert.deepEqual(tools, [])
  })
})

test('a transport that throws costs the card, not the boot', (t) => {
  const error = t.mock.method(console, 'error', () => {})
  newerHost({ gatewayUrl: 'invalid://' }, () => assert.fail('the route is taken'))
  assert.equal(error.mock.callCount(), 1)
  assert.match(error.mock.calls[0].arguments[0], /no settings card: the route is taken/)
})

test('docs/settings.md lists each setting as settings.json does', () => {
  const page = readFileSync(new URL('../docs/settings.md', import.meta.url), 'utf8')
  const [table] = page.match(/^(\| `.*\n)+/m)
  const rows = fields.map(({ name, default: value, automatic, description, min, max, choices }) => {
    const bounds = max ? ` From ${min.toLocaleString('en')} to ${max.toLocaleString('en')}.` : ''
    const options = choices ? ` One of \`${choices.join('`, `')}\`.` : ''
    return `| \`${name}\` | ${value === '' || automatic ? 'empty' : `\`${value}\``} | ${description.en}${bounds}${options} |\n`
  })
  assert.equal(table, rows.join(''))
})
