//! Lines of styled text that fit a terminal. All text from the cluster is escaped here.

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

use crate::explain::FindingView;
use crate::model::Severity;
use crate::text::{head_and_tail, one_line, printable};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// The margin of a finding, which is wide enough for `  accepted `.
const MARGIN: usize = 11;

pub struct Cell {
    pub text: String,
    pub style: Style,
}

pub fn cell(text: impl Into<String>, style: Style) -> Cell {
    Cell {
        text: text.into(),
        style,
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    /// Long lists and long texts are cut.
    Brief,
    Full,
}

pub struct Page {
    pub width: usize,
    text: String,
}

impl Page {
    pub fn new(width: usize) -> Self {
        Self {
            width,
            text: String::new(),
        }
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub fn blank_line(&mut self) {
        self.text.push('\n');
    }

    pub fn paragraph(&mut self, style: Style, text: &str) {
        self.indented(0, style, text);
    }

    pub fn indented(&mut self, margin: usize, style: Style, text: &str) {
        self.labelled(&cell("", PLAIN), margin, style, text);
    }

    /// Wraps `text` to the right of `margin`, with `label` in the margin of its first line.
    pub fn labelled(&mut self, label: &Cell, margin: usize, style: Style, text: &str) {
        let text = printable(text);
        let options = Options::new(self.width.saturating_sub(margin).max(1))
            .word_splitter(WordSplitter::NoHyphenation);
        let label_style = label.style;
        for (number, line) in textwrap::wrap(&text, options).iter().enumerate() {
            let label = if number == 0 { &label.text } else { "" };
            self.text +=
                &format!("{label_style}{label:margin$}{label_style:#}{style}{line}{style:#}\n");
        }
    }

    /// Makes each column as wide as its widest cell. If a row is too wide for the page, its last cell is cut.
    pub fn table(&mut self, indent: usize, rows: &[Vec<Cell>]) {
        let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
        for row in rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = display_width(&printable(&cell.text)).max(*width);
            }
        }
        for row in rows {
            let mut line = " ".repeat(indent);
            let mut used = indent;
            let filled = row
                .iter()
                .rposition(|cell| !cell.text.is_empty())
                .map_or(0, |last| last + 1);
            for (Cell { text, style }, width) in row[..filled].iter().zip(&widths) {
                if used >= self.width {
                    break;
                }
                let text = shorten(&printable(text), self.width - used);
                let padding = " ".repeat((width + 2).saturating_sub(display_width(&text)));
                line += &format!("{style}{text}{style:#}{padding}");
                used += width + 2;
            }
            self.text += line.trim_end();
            self.blank_line();
        }
    }

    pub fn finding(&mut self, finding: &FindingView, length: Length) {
        const BRIEF_DETAILS: usize = 3;
        let (label_style, style) = match finding.severity {
            _ if !finding.is_open() => (DIM, PLAIN),
            Severity::Error => (RED, BOLD),
            Severity::Warning | Severity::Info => (YELLOW, BOLD),
        };
        self.labelled(
            &cell(format!("  {}", finding.label()), label_style),
            MARGIN,
            style,
            &format!("{}: {}", finding.rule.code, finding.message()),
        );

        let details = finding.details();
        let mut shown = details.len();
        if length == Length::Brief && shown > BRIEF_DETAILS + 1 {
            shown = BRIEF_DETAILS;
        }
        for detail in &details[..shown] {
            let mut detail = one_line(detail);
            if length == Length::Brief {
                detail = head_and_tail(&detail);
            }
            self.indented(MARGIN + 2, PLAIN, &detail);
        }
        if shown < details.len() {
            self.indented(
                MARGIN + 2,
                DIM,
                &format!("and {} more", details.len() - shown),
            );
        }
        if let Some(acceptance) = finding.acceptance() {
            self.indented(MARGIN + 2, PLAIN, &acceptance);
            if length == Length::Brief {
                return;
            }
        }
        if let Some(remedy) = &finding.remedy() {
            self.labelled(
                &cell(format!("{:MARGIN$}→", ""), GREEN),
                MARGIN + 2,
                GREEN,
                remedy,
            );
        }
        if let Some(command) = &finding.command() {
            self.command(MARGIN + 2, command);
        }
    }

    /// Breaks lines with a backslash, so that the command can still be pasted.
    pub fn command(&mut self, margin: usize, command: &str) {
        let command = printable(command);
        // Inside quotes, a backslash and a line end would become part of the word.
        let width = if command.contains('\'') {
            usize::MAX
        } else {
            self.width - margin - 4
        };
        let options = Options::new(width).word_splitter(WordSplitter::NoHyphenation);
        let lines = textwrap::wrap(&command, options.break_words(false));
        let margin = " ".repeat(margin);
        self.text += &format!(
            "{margin}{CYAN}{}{CYAN:#}\n",
            lines.join(&format!(" \\\n{margin}  "))
        );
    }
}

/// Cuts the text to `width` columns, and marks a cut with an ellipsis.
pub fn shorten(text: &str, width: usize) -> String {
    if display_width(text) <= width {
        return text.into();
    }
    if width == 0 {
        return String::new();
    }
    let mut short = String::new();
    let mut used = 1;
    for character in text.chars() {
        used += display_width(character.encode_utf8(&mut [0; 4]));
        if used > width {
            break;
        }
        short.push(character);
    }
    short + "…"
}

/// Cuts the middle out of a name, because similar names often differ only at the end.
pub fn shorten_middle(name: &str, width: usize) -> String {
    if display_width(name) <= width {
        return name.into();
    }
    let end = &name[name.ceil_char_boundary(name.len().saturating_sub(width / 2))..];
    shorten(name, width.saturating_sub(display_width(end))) + end
}
