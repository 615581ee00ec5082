//! Turning the indentation that a child wrote into the file's.

/// Maps one depth of the child's to the file's, and each step from there.
pub struct Reindent<'a> {
    from: &'a str,
    to: &'a str,
    /// So many characters of the child's stand for this. `None` if both indent alike.
    step: Option<(usize, &'a str)>,
}

pub fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

impl<'a> Reindent<'a> {
    /// `pairs` holds the indentation of each line as it was quoted, and as it is. `written` holds that of the
    /// lines to put there. `None` if no one rule explains all pairs.
    pub fn between(pairs: &[(&'a str, &'a str)], written: &[&str]) -> Option<Self> {
        let (from, to) = pairs.iter().copied().min_by_key(|(quoted, _)| quoted.len())?;
        let next_depth =
            pairs.iter().filter(|(quoted, _)| quoted.len() > from.len()).min_by_key(|pair| pair.0.len());
        let step = match next_depth {
            Some((quoted, real)) => {
                let (quoted, real) =
                    (&quoted[from.len()..], real.strip_prefix(to).filter(|step| !step.is_empty())?);
                let parts = common_divisor(quoted.len(), real.len());
                (quoted != real).then(|| (quoted.len() / parts, &real[..real.len() / parts]))
            }
            None if to.starts_with('\t') && !from.starts_with('\t') => {
                let widths =
                    written.iter().filter(|indent| indent.starts_with(' ')).map(|indent| indent.len());
                let width = if from.is_empty() { widths.min() } else { Some((from.len() / to.len()).max(1)) };
                width.map(|width| (width, "\t"))
            }
            None if from.starts_with('\t') && to.starts_with(' ') => Some((1, &to[..to.len() / from.len()])),
            None => None,
        };
        let rule = Self { from, to, step };
        pairs.iter().all(|(quoted, real)| rule.apply(quoted).as_deref() == Some(real)).then_some(rule)
    }

    /// Whether the lines were quoted where they are, or all further left.
    pub fn is_shift_to_the_right(&self) -> bool {
        self.step.is_none() && self.to.starts_with(self.from)
    }

    pub fn changes_nothing(&self) -> bool {
        self.step.is_none() && self.to == self.from
    }

    /// Whether these lines seem not to be shifted as the quoted ones are: they have the file's indentation already, or
    /// would end up a space out of step with it.
    pub fn may_not_hold_for(&self, written: &[&str]) -> bool {
        let is_odd = |indent: &str| !indent.contains('\t') && indent.len() % 2 == 1;
        let is_in_place = written.iter().min_by_key(|indent| indent.len()) == Some(&self.to);
        let is_out_of_step =
            is_odd(self.from) && !is_odd(self.to) && !written.iter().all(|indent| is_odd(indent));
        self.from != self.to && (is_in_place || is_out_of_step)
    }

    /// `None` if the line would start left of the margin.
    pub fn apply(&self, line: &str) -> Option<String> {
        if self.changes_nothing() {
            return Some(line.into());
        }
        let (depth, words) = line.split_at(indent(line).len());
        let scaled = |extra: &str| match self.step {
            Some((width, step)) => step.repeat(extra.len() / width) + &" ".repeat(extra.len() % width),
            None => extra.to_owned(),
        };
        Some(if let Some(deeper) = depth.strip_prefix(self.from) {
            format!("{}{}{words}", self.to, scaled(deeper))
        } else {
            format!("{}{words}", self.to.strip_suffix(&scaled(self.from.strip_prefix(depth)?))?)
        })
    }
}

fn common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { common_divisor(b, a % b) }
}
