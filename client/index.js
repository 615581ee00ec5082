// The settings card. DSH serves a plugin one classic script, so the card's styles, words and fields come from
// host/card.js, and so does every verdict on a value.
window.__ModuleLoader__.load({
  id: 'dsh-tabbit-brain',
  factory(require) {
    const React = require('react')
    const { createElement: h, Fragment, useEffect, useId, useRef, useState } = React

    const PACKAGE = 'dsh-tabbit-brain'
    const NAMESPACE = 'tabbit-brain'
    const TYPING_PAUSE_MS = 250

    // Differences between DSH releases

    /** @param {Card.Context} ctx */
    function apply(ctx) {
      const call = connect(ctx.connection.rpc)
      /** @type {(ctx: Card.Context, name: string, key: string, store: Card.Store, Frame: React.FC) => void} */
      const mount = ({ slots, locale }, name, key, store, Frame) =>
        slots.inject(name, () => slots.register({ name, key }, () => h(Root, { call, locale, store, Frame })))

      ctx.inject(['settingsScope'], (ctx) =>
        mount(ctx, 'settings.plugin.item', NAMESPACE, scopeStore(ctx), Disclosure),
      )
      // There the plugin has a page of its own, and DSH draws the title.
      ctx.inject(['configForms'], (ctx) =>
        mount(ctx, 'plugins.bundle.config', PACKAGE, ctx.configForms.get(NAMESPACE), Form),
      )
    }

    /**
     * The oldest scope writes one field at a time, and so could never mend two bad values.
     * @param {Card.Context} ctx
     * @returns {Card.Store}
     */
    function scopeStore({ settingsScope, connection }) {
      const scope = settingsScope.bind({ namespace: NAMESPACE })
      if ('mutate' in scope) return scope
      return {
        getSnapshot: () => scope.getSnapshot(),
        subscribe: (listener) => scope.subscribe(listener),
        async mutate(ops) {
          const { result } = await connection.api.settings.mutate({ ns: NAMESPACE, ops })
          if (!result.ok) throw new Error(result.error.message)
          settingsScope.describe().acceptView(result.value)
        },
      }
    }

    /**
     * The page cannot see which of its two routes the host serves, so it asks both, once.
     * @param {Card.Rpc} rpc
     * @returns {Card.Call}
     */
    function connect(rpc) {
      /** @type {[string, string] | undefined} */
      let route
      /** @param {[string, string]} candidate */
      const served = (candidate) => rpc.call(...candidate, { name: 'ping' }).then(() => candidate)
      return async (name, input, signal) => {
        route ??= await served([`/${NAMESPACE}`, 'card']).catch(() => served(['/api', `${NAMESPACE}/card`]))
        const { value: reply } = await rpc.call(...route, { name, input }, signal)
        if ('error' in reply) throw new Error(reply.error)
        return reply.value
      }
    }

    /**
     * Some hosts report a refused write only by not showing it.
     * @param {Card.Store} store
     * @param {Card.Change[]} changes
     */
    async function write(store, changes) {
      const isAccepted = await store.mutate(changes)
      return isAccepted ?? changes.every(({ path, value }) => store.getSnapshot().user?.[path[0]] === value)
    }

    // Hooks

    const Shared = React.createContext(/** @type {Card.Shared} */ ({}))

    /** @type {<T>(source: Card.Source<T>) => T} */
    const useSnapshot = (source) =>
      React.useSyncExternalStore(
        React.useCallback((listener) => source.subscribe(listener), [source]),
        () => source.getSnapshot(),
      )

    /**
     * The latest outcome of `ask`, which is aborted and run again when `key` changes.
     * @template T
     * @param {(signal: AbortSignal) => Promise<T> | undefined} ask
     * @param {unknown} key
     * @returns {Card.Outcome<T>}
     */
    function useOutcome(ask, key, pauseMs = 0) {
      const asked = JSON.stringify(key)
      const [outcome, setOutcome] = useState(
        /** @type {{ asked?: string, value?: T, error?: string }} */ ({}),
      )
      useEffect(() => {
        const controller = new AbortController()
        const { signal } = controller
        const timer = setTimeout(async () => {
          try {
            const value = await ask(signal)
            if (!signal.aborted) setOutcome({ asked, value })
          } catch (error) {
            if (!signal.aborted) setOutcome({ asked, error: /** @type {Error} */ (error).message })
          }
        }, pauseMs)
        return () => {
          clearTimeout(timer)
          controller.abort()
        }
      }, [asked])
      return { ...outcome, isPending: outcome.asked !== asked }
    }

    /**
     * Edits wait here until they are saved. An edit of `undefined` is a reset.
     * @param {Card.Store} store
     * @returns {Card.Draft}
     */
    function useDraft(store) {
      const { base, user } = useSnapshot(store)
      const [edits, setEdits] = useState(/** @type {Card.Values} */ ({}))
      const changed = Object.entries(edits).filter(([name, value]) => !isSame(value, user?.[name]))
      const own = Object.entries({ ...user, ...edits }).filter(([, value]) => value !== undefined)
      return {
        inherited: base ?? {},
        own: Object.fromEntries(own),
        changed: changed.map(([name]) => name),
        edit: (name, value) => setEdits((edits) => ({ ...edits, [name]: value })),
        discard: () => setEdits({}),
      }
    }

    /** @param {unknown} value */
    const asText = (value) => (value && typeof value === 'object' ? JSON.stringify(value) : `${value ?? ''}`)

    /** @type {(a: unknown, b: unknown) => boolean} */
    const isSame = (a, b) => (a === undefined) === (b === undefined) && asText(a) === asText(b)

    // Components

    /** @param {{ call: Card.Call, locale: Card.Context['locale'], store: Card.Store, Frame: React.FC }} props */
    function Root({ call, locale, store, Frame }) {
      const language = useSnapshot(locale).active.startsWith('zh') ? 'zh' : 'en'
      const { status, writable, value: saved } = useSnapshot(store)
      const draft = useDraft(store)
      const { value: parts, error } = useOutcome((signal) => call('parts', {}, signal), null)
      if (error) return h('p', { role: 'alert' }, `${PACKAGE}: ${UNREACHABLE[language]} (${error})`)
      if (!parts || status !== 'ready') return null
      /** @param {string} key */
      const say = (key) => parts.words[key]?.[language] ?? key
      /** @type {Card.Shared} */
      const shared = { call, store, draft, saved, language, say, fields: parts.fields, isLocked: !writable }
      return h(Shared.Provider, { value: shared }, h('style', null, parts.css), h(Frame))
    }

    const UNREACHABLE = {
      en: 'The card cannot reach the plugin. The terminal that runs DSH says why.',
      zh: '设置卡片无法连接插件，原因见运行 DSH 的终端。',
    }

    function Disclosure() {
      const { say, draft } = React.useContext(Shared)
      const [isOpen, setOpen] = useState(false)
      return h(
        'li',
        { className: 'tabbit-card' },
        h(
          'button',
          { type: 'button', 'aria-expanded': isOpen, onClick: () => setOpen(!isOpen) },
          h(
            'span',
            { className: 'tabbit-title' },
            h('b', null, say('title')),
            h('span', null, say('summary')),
          ),
          draft.changed.length > 0 && h('span', { className: 'tabbit-badge' }, say('unsaved')),
          h(Chevron),
        ),
        isOpen && h(Form),
      )
    }

    function Form() {
      const { call, store, draft, fields, say, isLocked } = React.useContext(Shared)
      const { inherited, own, changed } = draft
      const form = useRef(/** @type {HTMLFormElement | null} */ (null))
      const [isSaving, setSaving] = useState(false)
      const [notice, setNotice] = useState(/** @type {{ text: string, isBad: boolean } | null} */ (null))
      /** @param {AbortSignal} [signal] */
      const askReview = (signal) => call('review', { inherited, own, changed }, signal)
      const review = useOutcome(askReview, [inherited, own], changed.length > 0 ? TYPING_PAUSE_MS : 0)
      const { values = {}, problems = {} } = review.value ?? {}
      const strangers = Object.keys(problems).filter((name) => !fields.some((field) => field.name === name))
      const folded = fields.filter(({ common }) => !common)
      const isIdle = changed.length === 0 || isSaving
      const hidesProblem = folded.some(({ name }) => name in problems)

      useEffect(() => {
        if (hidesProblem) form.current?.querySelector('details')?.setAttribute('open', '')
      }, [hidesProblem])

      /** @param {React.FormEvent} event */
      async function save(event) {
        event.preventDefault()
        if (isIdle) return
        setSaving(true)
        try {
          const { problems, changes } = await askReview()
          const [bad] = Object.keys(problems)
          if (bad !== undefined) return refuse(bad)
          if (changes.length > 0 && !(await write(store, changes))) throw new Error(say('refused'))
          draft.discard()
          setNotice({ text: say('saved'), isBad: false })
        } catch (error) {
          setNotice({ text: /** @type {Error} */ (error).message, isBad: true })
        } finally {
          setSaving(false)
        }
      }

      /** @param {string} name */
      function refuse(name) {
        const control = /** @type {HTMLElement | null | undefined} */ (form.current?.elements.namedItem(name))
        control?.closest('details')?.setAttribute('open', '')
        control?.focus()
        setNotice({ text: say('invalid'), isBad: true })
      }

      /** @type {(name: string, value: unknown) => void} */
      const edit = (name, value) => {
        if (isSaving) return
        draft.edit(name, value)
        setNotice(null)
      }
      const discard = () => {
        draft.discard()
        setNotice(null)
      }
      const [models, setModels] = useState(/** @type {string[]} */ ([]))
      /** @param {Card.Field} field */
      const row = (field) => {
        const { name } = field
        const offers = name === 'agentModel' ? models : []
        return h(Setting, { key: name, field, plain: values[name], problem: problems[name], offers, edit })
      }
      const { text, isBad } = notice ?? { text: review.error, isBad: true }
      return h(
        'form',
        { className: 'tabbit-form', ref: form, onSubmit: save, 'aria-label': say('title') },
        h(Gateway, { onModels: setModels }),
        isLocked && h(Note, { text: say('readOnly') }),
        strangers.map((name) => h(Stranger, { key: name, name, problem: problems[name], edit })),
        fields.filter(({ common }) => common).map(row),
        h('details', null, h('summary', null, say('more'), h(Chevron)), folded.map(row)),
        h(
          'footer',
          null,
          h(Note, { role: 'status', text, isBad }),
          h(Button, { text: say('discard'), isOff: isIdle, onClick: discard }),
          h(Button, { text: say('save'), isOff: isIdle, type: 'submit' }),
        ),
      )
    }

    /** @param {{ field: Card.Field, plain: unknown, problem?: string, offers: string[], edit: Card.Draft['edit'] }} props */
    function Setting({ field, plain, problem, offers, edit }) {
      const { draft, language, say, isLocked } = React.useContext(Shared)
      const { name } = field
      const id = useId()
      const label = field.label[language]
      const isOwn = name in draft.own
      const given = isOwn
        ? draft.own[name]
        : (draft.inherited[name] ?? (field.automatic ? '' : field.default))
      const reset = () => {
        edit(name, undefined)
        document.getElementById(id)?.focus()
      }
      const common = {
        id,
        name,
        disabled: isLocked,
        'aria-invalid': !!problem,
        'aria-describedby': `${id}-note`,
      }
      const control = h(Control, { field, given, plain, offers, common, set: (value) => edit(name, value) })
      const isSwitch = field.type === 'boolean'
      return h(
        'div',
        { className: 'tabbit-row' },
        h(
          'header',
          null,
          h('label', { htmlFor: id, title: name }, label),
          isOwn && h('span', { className: 'tabbit-badge' }, say('overridden')),
          isOwn && h(Link, { text: say('reset'), subject: label, onClick: reset }),
          isSwitch && control,
        ),
        !isSwitch && control,
        h(Note, { id: `${id}-note`, text: problem ?? field.description[language], isBad: !!problem }),
      )
    }

    /**
     * `given` is the value as it was written, and `plain` is what the host makes of it.
     * @param {{ field: Card.Field, given: unknown, plain: unknown, offers: string[], common: { disabled: boolean }, set(value: unknown): void }} props
     */
    function Control({ field, given, plain, offers, common, set }) {
      const { say } = React.useContext(Shared)
      const text = asText(given)
      /** @param {React.ChangeEvent<HTMLInputElement & HTMLSelectElement>} event */
      const onChange = ({ target }) => set(field.type === 'boolean' ? target.checked : target.value)
      if (field.type === 'boolean') {
        const checked = typeof given === 'boolean' ? given : plain === true
        return h('input', { ...common, type: 'checkbox', role: 'switch', checked, onChange })
      }
      if (field.choices) {
        const value = field.choices.includes(text) ? text : asText(plain ?? given)
        return h(
          'span',
          { className: 'tabbit-box' },
          h(Menu, { ...common, value, onChange, items: field.choices }),
        )
      }
      const inputMode = field.type === 'integer' ? 'numeric' : undefined
      const placeholder = field.automatic ? say('automatic') : undefined
      const typing = { type: 'text', inputMode, placeholder, autoComplete: 'off', spellCheck: false }
      // A `datalist` would hide every model that does not match the text.
      const menu = {
        'aria-label': say('models'),
        title: say('models'),
        disabled: common.disabled,
        items: offers,
      }
      return h(
        'span',
        { className: 'tabbit-box' },
        h('input', { ...common, ...typing, value: text, onChange }),
        offers.length > 0 && h(Menu, { ...menu, value: text, onChange }),
      )
    }

    /** @param {{ items: string[], value: string } & React.ComponentProps<'select'>} props */
    function Menu({ items, ...select }) {
      const options = [...new Set(items)].map((item) => h('option', { key: item, value: item }, item))
      const other =
        !items.includes(select.value) && h('option', { value: select.value, hidden: true }, select.value)
      return h(Fragment, null, h('select', select, other, options), h(Chevron))
    }

    /**
     * A stored name that is no setting.
     * @param {{ name: string, problem: string, edit: Card.Draft['edit'] }} props
     */
    function Stranger({ name, problem, edit }) {
      const { draft, say } = React.useContext(Shared)
      const isOwn = Object.hasOwn(draft.own, name)
      const remove = h(Link, {
        text: say('remove'),
        subject: name,
        name,
        onClick: () => edit(name, undefined),
      })
      return h(
        'div',
        { className: 'tabbit-row' },
        h(
          'header',
          null,
          h('code', null, `${name}: ${asText(draft.own[name] ?? draft.inherited[name])}`),
          isOwn && remove,
        ),
        h(Note, { text: isOwn ? problem : `${problem} ${say('inRow')}`, isBad: true }),
      )
    }

    /**
     * The state of the gateway that the saved settings name, and the connection test.
     * @param {{ onModels(models: string[]): void }} props
     */
    function Gateway({ onModels }) {
      const { call, draft, saved, say } = React.useContext(Shared)
      const [test, setTest] = useState({ round: 0, ask: false, of: saved })
      // A report on other settings would mislead, and asking again could spend quota.
      const round = JSON.stringify(test.of) === JSON.stringify(saved) ? test.round : 0
      useEffect(() => setTest((test) => ({ ...test, round })), [round])
      const report = useOutcome(
        (signal) => (round ? call('doctor', { ask: test.ask }, signal) : undefined),
        round,
      )
      const isTesting = round > 0 && report.isPending
      // A test may have started the gateway.
      const moment = [saved, report.asked ?? '0']
      const status = useOutcome((signal) => call('status', {}, signal), moment)
      const { url, pid } = status.value ?? {}
      const state = status.isPending ? 'checking' : (status.value?.state ?? 'unknown')
      const { value: models } = useOutcome(
        (signal) => (state === 'up' ? call('models', {}, signal) : undefined),
        status.asked ?? '',
      )
      useEffect(() => onModels(models ?? []), [models])

      const isDirty = draft.changed.length > 0
      /** @type {(label: string, ask: boolean) => React.ReactNode} */
      const button = (label, ask) =>
        h(Button, {
          text: say(label),
          isOff: isDirty || isTesting,
          onClick: () => setTest({ round: round + 1, ask, of: saved }),
        })
      const error = (report.isPending ? undefined : report.error) ?? status.error
      return h(
        'div',
        { className: 'tabbit-row' },
        h(
          'p',
          { className: 'tabbit-state', role: 'status', 'data-state': state },
          h('b', null, say(state)),
          h('span', null, url, pid ? ` · ${say('process')} ${pid}` : ''),
        ),
        h('div', { className: 'tabbit-actions' }, button('test', false), button('ask', true)),
        h(Note, { text: say(isDirty ? 'saveFirst' : 'testHint') }),
        h(
          'div',
          { className: 'tabbit-report', role: 'status' },
          isTesting
            ? h(Note, { text: say('testing') })
            : round > 0 && report.value && h(Report, report.value),
          error && h(Note, { text: error, isBad: true }),
        ),
      )
    }

    /** @param {Card.Report} report */
    function Report({ ok, checks }) {
      const { say } = React.useContext(Shared)
      const rows = checks.map(({ name, verdict, detail, fix }, key) =>
        h(
          'tr',
          { key, 'data-verdict': verdict },
          h('td', null, say(verdict)),
          h('th', { scope: 'row' }, say(name)),
          h('td', null, h('p', null, detail), fix && h('p', null, h('b', null, say('fix')), fix)),
        ),
      )
      return h('table', null, h('caption', null, say(ok ? 'passed' : 'failed')), h('tbody', null, rows))
    }

    /** @param {{ text?: string, isBad?: boolean } & React.ComponentProps<'p'>} props */
    const Note = ({ text, isBad, ...rest }) =>
      h('p', { ...rest, className: 'tabbit-note', 'data-bad': isBad }, text)

    /**
     * Never `disabled`, which would drop the keyboard's focus.
     * @param {{ text: string, isOff: boolean } & React.ComponentProps<'button'>} props
     */
    const Button = ({ text, isOff, type = 'button', onClick }) =>
      h('button', { type, 'aria-disabled': isOff, onClick: isOff ? undefined : onClick }, text)

    /** @param {{ text: string, subject: string } & React.ComponentProps<'button'>} props */
    function Link({ text, subject, ...rest }) {
      const disabled = React.useContext(Shared).isLocked
      return h('button', { ...rest, type: 'button', disabled, 'aria-label': `${text}: ${subject}` }, text)
    }

    const Chevron = () =>
      h(
        'svg',
        { className: 'tabbit-chevron', viewBox: '0 0 14 14', 'aria-hidden': true },
        h('path', { d: 'm3 5.25 4 4 4-4' }),
      )

    return { inject: ['slots', 'locale', 'connection'], apply }
  },
})
