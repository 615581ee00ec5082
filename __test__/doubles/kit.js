// The double runs on the pinned DSH's own Cordis, so contexts, scopes and events are real.
import { randomUUID } from 'node:crypto'
import { realpathSync } from 'node:fs'
import { createRequire } from 'node:module'
import { pathToFileURL } from 'node:url'
import { dsh } from '../../scripts/lib/dsh.js'

const fromDsh = (name) => import(pathToFileURL(createRequire(realpathSync(dsh)).resolve(name)).href)

const { Context, Service } = await fromDsh('@deepseek-ai/cordis')
export const { createScope, scopeOf, scopeTarget } = await fromDsh('@deepseek-ai/dsh-scope')

export { Context }

/** In a service's methods, `this.ctx` is the caller's context. */
export const provide = (root, name, members) =>
  root.plugin((ctx) => void Object.assign(new Service(ctx, name), members))

/** Entries that last as long as the context that added them, and apply to its agent or else to all. */
export class Layers {
  #entries = new Set()

  add(ctx, value) {
    const entry = { scope: scopeOf(ctx), value }
    return ctx.effect(() => {
      this.#entries.add(entry)
      return () => this.#entries.delete(entry)
    })
  }

  in(scope) {
    return [...this.#entries].filter((entry) => entry.scope === scope).map(({ value }) => value)
  }

  for(agent) {
    return [...this.in(undefined), ...(agent ? this.in(agent) : [])]
  }

  /** An agent's own entry covers a global one of the same name. */
  byName(agent) {
    return new Map(this.for(agent).map((value) => [value.name, value]))
  }
}

export const personaSection = (has) =>
  has.sectionOrders ? 'deployment:persona-prefix' : 'deployment:persona'

export const blocks = (...texts) => texts.map((text) => ({ type: 'text', text }))
export const textOf = ({ content }) => content.map(({ text }) => text).join('')
export const message = (source, content) => ({ id: randomUUID(), role: 'user', content, source })
