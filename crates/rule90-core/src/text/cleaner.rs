//! Takes out of a text what says nothing of its label: layout, and spelling that is optional.

use core::hint::select_unpredictable;

/// So many strokes with nothing but blanks between them are a rule.
const RULE: u8 = 3;
/// Two strokes may be held back, each with a space.
const MOST_HELD: usize = 2 * (RULE as usize - 1);
/// The most characters that one step writes.
const MOST_WRITTEN: usize = MOST_HELD + 1;

/// A filter on folded text. It starts after a space.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cleaner {
    /// Whether it only makes each run of blanks one space.
    verbatim: bool,
    copies: Copies,
    /// Strokes since any other character but a blank, up to [`RULE`].
    strokes: u8,
    /// What may yet turn out to be the start of a rule.
    held: [char; MOST_HELD],
    held_len: usize,
}

/// The latest character but a space, and how many times it has come with only spaces between.
#[derive(Clone, Copy, Debug)]
struct Copies {
    of: char,
    count: u64,
    most: u64,
    /// Whether a space is the latest character that was kept.
    after_space: bool,
}

impl Copies {
    /// Counts `character`, and says whether it is to be kept.
    #[inline(always)]
    fn admit(&mut self, character: char) -> bool {
        // A branch on each space or double letter would be mispredicted.
        let is_space = character == ' ';
        let count = select_unpredictable(character == self.of, self.count + 1, 1);
        if count > self.most {
            return false;
        }
        self.count = select_unpredictable(is_space, self.count, count);
        self.of = select_unpredictable(is_space, self.of, character);
        !(core::mem::replace(&mut self.after_space, is_space) & is_space)
    }
}

impl Cleaner {
    /// It cuts a run of one character to `n` or four, which keeps each of the run's n-grams.
    pub const fn new(n: usize) -> Self {
        let most = if n > 4 { n as u64 } else { 4 };
        let copies = Copies { of: ' ', count: 0, most, after_space: true };
        Self { verbatim: false, copies, strokes: 0, held: [' '; MOST_HELD], held_len: 0 }
    }

    pub const fn verbatim() -> Self {
        Self { verbatim: true, ..Self::new(usize::MAX) }
    }

    /// Fills most of `out` from `text`, which may be the last piece. Returns how many characters it
    /// wrote, and whether `text` has run out.
    #[inline(always)]
    pub fn fill(
        &mut self,
        text: &mut impl Iterator<Item = char>,
        is_last: bool,
        out: &mut [char],
    ) -> (usize, bool) {
        // Local copies stay in registers.
        let (mut len, mut copies, mut strokes) = (0, self.copies, self.strokes);
        let last_start = out.len() - MOST_WRITTEN;
        let is_exhausted = loop {
            if len > last_start {
                break false;
            }
            let mut next = text.next();
            if strokes == 0 {
                // Most characters only have to be counted, which is quicker in a loop of its own.
                while let Some(character @ ' '..='~') = next
                    && !is_stroke(character)
                    && len < last_start
                {
                    out[len] = character;
                    len += usize::from(copies.admit(character));
                    next = text.next();
                }
            }
            let next = match next {
                Some(character @ '\0'..='\u{7e}') => Some(character.max(' ')),
                Some(character) if is_blank(character) => Some(' '),
                Some(character) if self.verbatim => Some(character),
                Some(character) if is_optional_mark(character) => continue,
                // Folding leaves this of the Turkish capital İ.
                Some('\u{307}') if copies.of == 'i' && !copies.after_space && strokes == 0 => {
                    continue;
                }
                Some(character) => Some(plain_letter(character)),
                None if is_last => None,
                None => break true,
            };
            let mut write = inlined!(|character| {
                out[len] = character;
                len += usize::from(copies.admit(character));
            });
            match next {
                Some(character) if strokes == 0 && !is_stroke(character) => write(character),
                Some(character) if !self.verbatim && (character == ' ' || is_stroke(character)) => {
                    strokes = RULE.min(strokes + u8::from(character != ' '));
                    if strokes == RULE {
                        self.held_len = 0;
                        write(' ');
                    } else if character != ' ' || self.held[self.held_len - 1] != ' ' {
                        self.held[self.held_len] = character;
                        self.held_len += 1;
                    }
                }
                _ => {
                    // What was held back is no rule after all.
                    let held = &self.held[..core::mem::take(&mut self.held_len)];
                    held.iter().chain([&next.unwrap_or(' ')]).for_each(|&each| write(each));
                    strokes = 0;
                    if next.is_none() {
                        break true;
                    }
                }
            }
        };
        (self.copies, self.strokes) = (copies, strokes);
        (len, is_exhausted)
    }
}

#[inline]
fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{7f}'..='\u{9f}' | '\u{200b}' | '\u{feff}')
}

/// Whether rules, dot leaders or boxes are drawn with a character.
#[inline(always)]
fn is_stroke(character: char) -> bool {
    const ASCII: [bool; 128] = {
        let (strokes, mut table, mut at) = (br"#*+-./:<=>\^_|~", [false; 128], 0);
        while at < strokes.len() {
            table[strokes[at] as usize] = true;
            at += 1;
        }
        table
    };
    match character as usize {
        code @ ..128 => ASCII[code],
        // A middle dot, and what normalization leaves of overlines and underlines.
        code @ ..0x2010 => matches!(code, 0xb7 | 0x304 | 0x305 | 0x332 | 0x333),
        // Dashes, bullets, dots and line extensions.
        0x2010..=0x2015 | 0x2022 | 0x2027 | 0x2043 | 0x2212 | 0x2219 | 0x22c5 | 0x22ef => true,
        0x23af | 0x23ba..=0x23bd | 0x23e4 | 0x2e3a | 0x2e3b => true,
        // Box drawing, blocks and geometric shapes.
        0x2500..=0x25ff => true,
        // East Asian dots, waves and the long vowel's bar.
        0x3002 | 0x301c | 0x3030 | 0x30fb | 0x30fc => true,
        _ => false,
    }
}

/// Whether a character is one that the same words are mostly written without.
#[inline]
fn is_optional_mark(character: char) -> bool {
    match character as u32 {
        // A soft hyphen, an accent that joined no letter, as Cyrillic stress does not, and what
        // keeps two Hebrew points in their order.
        code @ ..0x591 => matches!(code, 0xad | 0x301 | 0x34f),
        // Hebrew, Arabic and Syriac vowel points, marks for chanting, and the line that stretches a word.
        0x591..=0x5bd | 0x5bf | 0x5c1 | 0x5c2 | 0x5c4 | 0x5c5 | 0x5c7 => true,
        0x610..=0x61a | 0x640 | 0x64b..=0x65f | 0x670 | 0x6d6..=0x6dc | 0x6df..=0x6e8 => true,
        0x6ea..=0x6ed | 0x730..=0x74a | 0x8ca..=0x8e1 | 0x8e3..=0x8ff | 0xfb1e => true,
        // Invisible marks of direction, and the word joiner.
        0x61c | 0x200e | 0x200f | 0x202a..=0x202e | 0x2060 | 0x2066..=0x2069 => true,
        _ => false,
    }
}

/// One form for letters that capitals or bare spelling do not tell apart.
#[inline]
fn plain_letter(character: char) -> char {
    match character {
        'ı' => 'i',
        // Greek in capitals has no accents.
        'ά' => 'α',
        'έ' => 'ε',
        'ή' => 'η',
        'ί' => 'ι',
        'ό' => 'ο',
        'ύ' => 'υ',
        'ώ' => 'ω',
        'ΐ' => 'ϊ',
        'ΰ' => 'ϋ',
        // Arabic with its vowels marks the alef that is silent.
        '\u{671}' => '\u{627}',
        _ => character,
    }
}
