// What a user who types on a child's own page gets.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { newPage, startBrowser } from './support/browser.js'
import { openConversation } from './support/conversation.js'
import { assertClean, inBackground } from './support/delegation.js'
import { createHome, say } from './support/index.js'

test('on a child’s page', async (t) => {
  const answer = ({ body, last }, reply) =>
    body.model === 'spent'
      ? reply.json(404, { error: { message: 'The model does not exist', code: 'model_not_found' } })
      : `Re: ${last}`
  const home = await createHome(t, { answer })
  const { gateway, parent } = home
  gateway.models.push('spent', 'better', 'best')
  const [web, browser] = await Promise.all([home.startWeb(), startBrowser(t)])

  async function childPage(t, label) {
    const session = await web.createSession()
    parent.script.push(inBackground('One.', { description: label }), say('Started.'))
    await session.ask()
    const page = await newPage(t, browser)
    await openConversation(page, web, session, label)
    await page
      .getByRole('button', { name: /subagent/i })
      .first()
      .click()
    await page.getByRole('treeitem', { name: label }).last().click()
    await page.getByText('One.', { exact: true }).waitFor()
    async function send(text) {
      await page.getByRole('textbox').last().fill(text)
      await page.keyboard.press('Enter')
    }
    return { page, send, session }
  }

  await t.test('a message that is too long stays, with our reason and code, and is never sent', async (t) => {
    const { page, send, session } = await childPage(t, 'Long one')
    const long = 'All of my notes. '.repeat(1250).trim()
    await send(long)
    await page.getByText('TABBIT_REFUSED').waitFor()
    await page.getByText(/Nothing was sent: the request is 21,\d+ characters/).waitFor()
    await page.getByText(long, { exact: true }).waitFor()
    await session.idle()
    await send('Two.')
    await page.getByText('Re: Two.').waitFor()
    assertClean(gateway.requests.at(-1), ['One.', 'Re: One.', 'Two.'])
  })

  await t.test('after a failure, "try again" uses the model that was chosen since', async (t) => {
    await web.updateSettings({ agentModel: 'spent' })
    const { page, send, session } = await childPage(t, 'Unlucky one')
    await page.getByText('TABBIT_SETTINGS').waitFor()
    await page.getByText('Set “Model” to').waitFor()
    await web.updateSettings({ agentModel: 'better' })
    await send('Try again.')
    await page.getByText('Re: Try again.').waitFor()
    assertClean(gateway.requests.at(-1), ['One.', '[That request failed.]', 'Try again.'], {
      model: 'better',
    })

    await session.idle()
    await web.updateSettings({ agentModel: 'best' })
    await send('Go on.')
    await page.getByText('Re: Go on.').waitFor()
    assert.equal(gateway.requests.at(-1).body.model, 'better')
  })

  await t.test('a failure is in the page’s language there, and in English for the parent', async (t) => {
    const { page, send } = await childPage(t, 'Chinese one')
    await web.updateSettings({ preference: 'zh' }, 'locale')
    await page.getByText('工作区').waitFor()
    await send('长'.repeat(25_000))
    assert.doesNotMatch(await page.getByText('未发送任何内容').innerText(), /[a-z]/)
    await parent.heard('Nothing was sent: the request is 25,')
  })
})
