/** Shows a session on the page, under a title that no other has. */
export async function openConversation(page, web, session, title) {
  await web.api('session.rename', { sessionId: session.id, title })
  await page.goto(web.url)
  await page.getByRole('treeitem', { name: title }).first().click()
}
