//! Lines of styled text that fit a terminal. Whatever comes from the cluster is escaped here.

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;

use crate::finding::{Finding, Severity};
use crate::text::{cut, printable};

pub const WIDTH: usize = 100;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

pub type Cell = (String, Style);

/// Wide enough for `  warning  `.
const MARGIN: usize = 11;

#[derive(Default)]
pub struct Page(pub String);

impl Page {
    pub fn gap(&mut self) {
        self.0.push('\n');
    }

    pub fn text(&mut self, style: Style, text: &str) {
        self.hanging(("", PLAIN), 0, style, text);
    }

    /// Wraps `text` to the right of `margin`, with `label` in the margin of its first line.
    pub fn hanging(
        &mut self,
        (label, label_style): (&str, Style),
        margin: usize,
        style: Style,
        text: &str,
    ) {
        let text = printable(text);
        let options = textwrap::Options::new(WIDTH - margin)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        for (number, line) in textwrap::wrap(&text, options).iter().enumerate() {
            let label = if number == 0 { label } else { "" };
            self.0 +=
                &format!("{label_style}{label:margin$}{label_style:#}{style}{line}{style:#}\n");
        }
    }

    /// Columns as wide as their widest cell. What is too wide for the page is cut from the last one.
    pub fn table(&mut self, indent: usize, rows: &[Vec<Cell>]) {
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        let width = |column| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(|cell: &Cell| display_width(&printable(&cell.0)))
                .max()
        };
        let widths: Vec<_> = (0..columns)
            .map(|column| width(column).unwrap_or(0))
            .collect();
        for row in rows {
            let (mut line, mut used) = (" ".repeat(indent), indent);
            let filled = row
                .iter()
                .rposition(|cell| !cell.0.is_empty())
                .map_or(0, |last| last + 1);
            for ((text, style), width) in row[..filled].iter().zip(&widths) {
                let text = shorten(&printable(text), WIDTH.saturating_sub(used));
                line += &format!(
                    "{style}{text}{style:#}{}",
                    " ".repeat(width + 2 - display_width(&text))
                );
                used += width + 2;
            }
            self.0 += line.trim_end();
            self.gap();
        }
    }

    /// With `brief`, long lists and long texts are cut.
    pub fn finding(&mut self, finding: &Finding, brief: bool) {
        const DETAILS: usize = 3;
        let label = match finding.severity {
            Severity::Error => ("  error", RED),
            Severity::Warning => ("  warning", YELLOW),
            Severity::Info => ("  info", DIM),
        };
        self.hanging(
            label,
            MARGIN,
            if finding.severity == Severity::Info {
                PLAIN
            } else {
                BOLD
            },
            &finding.message,
        );
        let shown = if brief && finding.details.len() > DETAILS + 1 {
            DETAILS
        } else {
            finding.details.len()
        };
        for detail in &finding.details[..shown] {
            let detail = detail.replace(['\n', '\t'], " ");
            self.hanging(
                ("", PLAIN),
                MARGIN + 2,
                PLAIN,
                &if brief {
                    head_and_tail(&detail)
                } else {
                    detail
                },
            );
        }
        if shown < finding.details.len() {
            self.hanging(
                ("", PLAIN),
                MARGIN + 2,
                DIM,
                &format!("and {} more", finding.details.len() - shown),
            );
        }
        if let Some(remedy) = &finding.remedy {
            self.hanging(
                (&format!("{:MARGIN$}→", ""), GREEN),
                MARGIN + 2,
                GREEN,
                remedy,
            );
        }
        finding
            .command
            .iter()
            .for_each(|command| self.command(command));
    }

    /// Breaks lines with a backslash, so that the command can still be pasted.
    fn command(&mut self, command: &str) {
        let command = printable(command);
        let options = textwrap::Options::new(WIDTH - MARGIN - 6)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        let lines = textwrap::wrap(&command, options.break_words(false));
        let margin = " ".repeat(MARGIN + 2);
        self.0 += &format!(
            "{margin}{CYAN}{}{CYAN:#}\n",
            lines.join(&format!(" \\\n{margin}  "))
        );
    }
}

/// At most `width` columns, with an ellipsis for what is lost.
pub fn shorten(text: &str, width: usize) -> String {
    if display_width(text) <= width {
        return text.into();
    }
    let mut used = 1;
    let fits = |c: &char| {
        used += display_width(c.encode_utf8(&mut [0; 4]));
        used <= width
    };
    text.chars()
        .take_while(fits)
        .chain((width > 0).then_some('…'))
        .collect()
}

/// A long failure text often ends with its cause.
fn head_and_tail(text: &str) -> String {
    const HEAD: usize = 90;
    const TAIL: usize = 150;
    if text.len() <= HEAD + TAIL + 20 {
        return text.into();
    }
    format!(
        "{} … {}",
        cut(text, HEAD),
        &text[text.ceil_char_boundary(text.len() - TAIL)..]
    )
}
