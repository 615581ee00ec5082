// What the plugin adds to DSH's page.
import { createCard } from './card/index.jsx'
import { connect, mountCard } from './compat.js'
import { mountRows } from './rows/index.jsx'

export const inject = ['slots', 'locale', 'connection']

/** @param {Page.Context} ctx */
export function apply(ctx) {
  const call = connect(ctx.connection.rpc)
  mountCard(ctx, (store, isFolded) => createCard({ call, locale: ctx.locale, store, isFolded }))
  // A scope of its own, so that a release on which it fails keeps the card.
  ctx.inject(['slots'], (ctx) => mountRows(ctx, call))
  reportLanguage(ctx, call)
}

/**
 * `/tabbit` is worded by the host, which cannot see a language that only the browser chose.
 * @param {Page.Context} ctx
 * @param {Card.Call} call
 */
function reportLanguage(ctx, call) {
  // The card reports a host that cannot be reached.
  const report = () => call('language', { tag: ctx.locale.getSnapshot().active }).catch(() => {})
  ctx.effect(() => ctx.locale.subscribe(report))
  ctx.on('connection/reset', report)
  report()
}
