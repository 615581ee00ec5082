import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { newPage, startBrowser } from './support/browser.js'
import { cardOn, showPlugins, startWeb, storedIn } from './support/card.js'
import { serve, startGateway, until } from './support/index.js'
import { launchableGateway } from './support/launchable.js'

const KEY = ['typed', 'on', 'the', 'card', '4711'].join('-')

/** Lists `secret-model` for `KEY`, and keeps every key that it is sent. */
async function startLockedGateway(t) {
  const keys = []
  const server = await serve(t, ({ headers }, response) => {
    keys.push(headers.authorization)
    const isRight = headers.authorization === `Bearer ${KEY}`
    response
      .writeHead(isRight ? 200 : 401)
      .end(JSON.stringify(isRight ? { data: [{ id: 'secret-model' }] } : {}))
  })
  return { ...server, keys }
}

test('the card tells the truth', async (t) => {
  const [{ home, gateway, web }, browser] = await Promise.all([startWeb(t), startBrowser(t)])
  const page = await newPage(t, browser, { viewport: { width: 1100, height: 640 } })
  const card = cardOn(page)
  const { form, button, field, shows } = card
  const session = await web.createSession()
  const useAddress = async (url) => {
    await field('Gateway URL').fill(url)
    await card.save()
  }
  await showPlugins(page, web)
  await card.toggle()

  await t.test('a key goes to the credentials, and never comes back', async (t) => {
    const locked = await startLockedGateway(t)
    await useAddress(locked.url)
    await shows('Gateway wants a valid API key')
    await button('Test connection').click()
    await shows('No key was sent. Enter it in “API key”, and save.')

    await field('API key').fill('密钥')
    assert.match(await card.refusal('API key'), /outside ASCII/)
    const replies = []
    page.on('response', (response) => replies.push(response.text().catch(() => '')))
    await field('API key').fill(` ${KEY}`)
    await card.save()
    await button('Test connection').click()
    await shows('Ready to delegate.')
    assert.equal(await field('API key').inputValue(), '')
    assert.match(
      readFileSync(join(home.path, '.credentials.yaml'), 'utf8'),
      new RegExp(`TABBIT_API_KEY.*${KEY}`),
    )
    assert.deepEqual(await storedIn(web), { gatewayUrl: locked.url })
    assert.ok(![await page.content(), ...(await Promise.all(replies))].join().includes(KEY))
  })

  await t.test('an address that is only typed shows its models, and gets no key', async (t) => {
    const [other, locked] = await Promise.all([startGateway(t), startLockedGateway(t)])
    other.models = ['typed-model']
    await field('Gateway URL').fill(other.url)
    await field("The gateway's models").selectOption('typed-model')
    await field('Gateway URL').fill(locked.url)
    await shows('Gateway wants a valid API key')
    assert.deepEqual(new Set(locked.keys), new Set([undefined]))
    assert.equal(await field("The gateway's models").count(), 0)
  })

  await t.test('edits outlast a visit to another page', async () => {
    await button('Remove: API key').click()
    await page.getByRole('button', { name: 'Models', exact: true }).click()
    await form.waitFor({ state: 'detached' })
    await page.getByRole('button', { name: 'Plugins', exact: true }).click()
    await page.getByRole('button', { name: /^Tabbit Brain.*Unsaved/ }).waitFor()
    assert.equal(await field('Model').inputValue(), 'typed-model')
    await field('Model').clear()
    await card.save()
    await shows('Not set')
  })

  await t.test('the reason for a refusal is in view', async () => {
    await field('Gateway URL').fill('ftp://nowhere')
    await field('Gateway URL').evaluate((input) => input.scrollIntoView({ block: 'end' }))
    await page.keyboard.press('Enter')
    const reason = form.getByText('must be an http or https address')
    const isOnTop = (note) => {
      const { x, bottom } = note.getBoundingClientRect()
      return document.elementFromPoint(x + 2, bottom - 2) === note
    }
    await until(() => reason.evaluate(isOnTop), 'the reason to be uncovered')
    await button('Discard').click()
  })

  await t.test('a provider name that DSH has is refused', async () => {
    await form.getByText('More settings').click()
    await field('Subagent provider name').fill('spawn')
    await button('Save').click()
    assert.match(
      await card.refusal('Subagent provider name'),
      /already has a subagent provider named "spawn"/,
    )
    await button('Discard').click()
    await assert.rejects(web.updateSettings({ providerName: 'fork' }), /already has/)
  })

  const impostors = {
    'a website': [(_, response) => response.end('<!doctype html><h1>Shop</h1>'), /sends a web page/],
    'a server without routes': [(_, response) => response.writeHead(404).end(), /may not be an OpenAI/],
    'a server that hangs': [() => {}, /no list of models came/],
  }
  for (const [name, [handler, detail]] of Object.entries(impostors)) {
    await t.test(`${name} is not confirmed, on the card, by /tabbit or by the program`, async (t) => {
      await useAddress((await serve(t, handler)).url)
      await button('Test connection').click()
      const program = [join(home.packagePath('web'), 'bin/dsh-tabbit-brain.js'), 'doctor']
      const [command, { stdout }] = await Promise.all([
        session.command('/tabbit doctor'),
        home.startNode(program).exited,
      ])
      await shows('Not confirmed.')
      await shows(detail)
      await shows('press “Test with a question”')
      await shows('Something answers, but lists no models')
      assert.match(command.result.text, /^Not confirmed.*\/tabbit doctor --ask/s)
      assert.match(stdout, /^Not confirmed/)
    })
  }

  await t.test('a start command is not confirmed until a question has tried it', async (t) => {
    const launchable = await launchableGateway(t)
    await web.updateSettings({ ...launchable.settings, gatewayStartCommand: 'no-such-program' })
    await shows(launchable.url)
    await button('Test connection').click()
    await shows('Not confirmed.')
    await button('Test with a question').click()
    await shows('Correct “Start command” or “Start folder”.')

    await web.updateSettings(launchable.settings)
    await form.getByRole('table').waitFor({ state: 'detached' })
    await button('Test with a question').click()
    await shows('Ready to delegate.')
    await shows(/· process \d+/)
  })

  await t.test('a list of models is not enough, and a broken one is no verdict', async (t) => {
    const list = JSON.stringify({ data: [{ id: 'only-model' }] })
    const answer = JSON.stringify({ choices: [{ message: { content: 'Ready.' }, finish_reason: 'stop' }] })
    const deaf = await serve(t, ({ url }, response) =>
      url === '/healthz' ? response.destroy() : response.end(list),
    )
    await web.updateSettings({ gatewayUrl: deaf.url, gatewayAutoStart: false })
    assert.match((await session.command('/tabbit doctor')).result.text, /^Not ready/)

    const listless = await serve(t, ({ url }, response) =>
      response.writeHead(url === '/v1/models' ? 502 : 200).end(answer),
    )
    await web.updateSettings({ gatewayUrl: listless.url })
    assert.match((await session.command('/tabbit doctor')).result.text, /^Not confirmed/)
    assert.match((await session.command('/tabbit doctor --ask')).result.text, /^Ready/)
  })

  await t.test('the state follows the gateway without a test', async () => {
    await web.updateSettings({ gatewayUrl: gateway.url, gatewayAutoStart: false })
    await shows('Gateway is up')
    await gateway.stop()
    await shows('Gateway is down')
    await gateway.start()
    await shows('Gateway is up')
  })

  await t.test('the test question’s reply is shown, and an odd one confirms nothing', async () => {
    gateway.answer = 'Your session has already expired'
    await button('Test with a question').click()
    await shows('"Your session has already expired"')
    await shows('Not confirmed.')
  })

  await t.test('a report is short, and changes language without asking again', async () => {
    gateway.models = Array.from({ length: 300 }, (_, number) => `model-${number}`)
    await button('Test connection').click()
    await shows('and 288 more.')
    assert.ok((await form.getByRole('table').boundingBox()).height < 400)
    await web.updateSettings({ preference: 'zh' }, 'locale')
    await shows('另有 288 个')
    assert.doesNotMatch(await form.getByRole('table').innerText(), /[a-z]+ [a-z]+ [a-z]+/)
    await field('网关地址').fill('ftp://nowhere')
    assert.match(await card.refusal('网关地址'), /^“网关地址”必须是以 http 或 https 开头的地址/)
  })
})

test('with a stored provider name that DSH has, the card is there to mend it', async (t) => {
  const [{ web }, browser] = await Promise.all([startWeb(t, { providerName: 'spawn' }), startBrowser(t)])
  const page = await newPage(t, browser, { locale: 'zh-CN' })
  await showPlugins(page, web)
  const card = cardOn(page)
  await card.toggle()
  assert.match(await card.refusal('子代理提供方名称'), /已有名为“spawn”/)

  // Only the browser has chosen Chinese.
  const { result } = await (await web.createSession()).command('/tabbit')
  assert.match(result.text, /^DSH 已有名为“spawn”/)
})
