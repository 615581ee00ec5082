// The page's own words, in DSH's language.
import { FluentBundle, FluentResource } from '@fluent/bundle'
import cardEn from '../locales/en/card.ftl'
import rowsEn from '../locales/en/rows.ftl'
import cardZh from '../locales/zh/card.ftl'
import rowsZh from '../locales/zh/rows.ftl'
import { useSnapshot } from './hooks.js'

const WORDS = { en: wordsIn('en', [cardEn, rowsEn]), zh: wordsIn('zh', [cardZh, rowsZh]) }

/** @param {Page.Context['locale']} locale */
export const useWords = (locale) => WORDS[useSnapshot(locale).active.startsWith('zh') ? 'zh' : 'en']

/**
 * @param {Page.Language} language
 * @param {string[]} files
 * @returns {Page.Words}
 */
function wordsIn(language, files) {
  const bundle = new FluentBundle(language, { useIsolating: false })
  for (const file of files) bundle.addResource(new FluentResource(file))
  return { language, say: (id, values) => bundle.formatPattern(bundle.getMessage(id)?.value ?? id, values) }
}
