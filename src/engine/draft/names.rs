//! The paths in one entry of `write_to`, which models also write as `a.js, b.js`, `['a.js']` or in backticks.

use std::path::Path;

/// `None` if the entry is neither a plain path nor a list of them. A path that exists is taken literally.
pub fn split(entry: &str, exists: &dyn Fn(&str) -> bool) -> Option<Vec<String>> {
    let entry = entry.trim();
    if exists(entry) {
        return Some(vec![entry.into()]);
    }
    let unbracketed = entry.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(entry);
    let items: Vec<_> =
        unbracketed.split([',', '，', ';', '\n']).map(str::trim).filter(|item| !item.is_empty()).collect();
    let mut paths = Vec::new();
    for item in &items {
        let (path, is_file) = (unquote(item), |path: &str| exists(path) || has_extension(path));
        let words: Vec<_> = item.split_whitespace().map(unquote).collect();
        if exists(path) {
            paths.push(path);
        } else if let Some(mentioned) = path.strip_prefix('@').filter(|path| exists(path)) {
            paths.push(mentioned);
        } else if words.iter().all(|word| is_file(word)) {
            paths.extend(words);
        } else if path != *item || (items.len() == 1 && !words.iter().rev().skip(1).any(|word| is_file(word)))
        {
            paths.push(path);
        } else {
            return None;
        }
    }
    let is_plain = |path: &&str| {
        exists(path) || {
            let is_half_quoted = path.starts_with('\'') || path.ends_with('\'');
            !(is_half_quoted || path.starts_with("- ") || path.contains(['`', '"', '<', '>', '|', '{', '}']))
        }
    };
    paths.iter().all(is_plain).then(|| paths.into_iter().map(Into::into).collect())
}

fn unquote(text: &str) -> &str {
    let marks = [('`', '`'), ('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];
    let inside = marks.iter().find_map(|(open, close)| text.strip_prefix(*open)?.strip_suffix(*close));
    inside.map_or(text, unquote)
}

fn has_extension(path: &str) -> bool {
    let extension = Path::new(path).extension().and_then(|extension| extension.to_str());
    extension.is_some_and(|extension| extension.starts_with(|c: char| c.is_ascii_alphabetic()))
}

#[cfg(test)]
mod tests {
    fn split(entry: &str) -> Option<String> {
        super::split(entry, &|path| ["Makefile", "a, b.txt", "src/a.js"].contains(&path))
            .map(|paths| paths.join("|"))
    }

    #[test]
    fn a_list_in_one_string_is_understood() {
        for entry in
            ["a.js, b.js", "['a.js', 'b.js']", "[a.js,b.js]", "`a.js` `b.js`", "a.js\nb.js\n", "a.js b.js"]
        {
            assert_eq!(split(entry).as_deref(), Some("a.js|b.js"), "{entry}");
        }
        assert_eq!(split("Makefile, 'LICENSE', @src/a.js").as_deref(), Some("Makefile|LICENSE|src/a.js"));
        assert_eq!(split("`my notes.md`").as_deref(), Some("my notes.md"));
    }

    #[test]
    fn an_odd_but_real_name_is_left_alone() {
        for entry in
            ["a, b.txt", "[id].ts", "app/(shop)/[...slug]/page.tsx", "v1.2 notes.md", "it's.md", "LICENSE"]
        {
            assert_eq!(split(entry).as_deref(), Some(entry));
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for entry in [
            "a.js and b.js",
            "a.js (new)",
            "src/{a.js,b.js}",
            "['a.js'",
            "`a.js",
            "- a.js",
            "x,y.csv",
            "<path>",
        ] {
            assert_eq!(split(entry), None, "{entry}");
        }
    }
}
