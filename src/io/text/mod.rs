//! Delimited text files, with detection of compression, encoding, separator and header.

mod cell;
mod column;
mod layout;
mod matrix;
mod records;
mod selection;
mod source;
mod table;

pub use cell::{MISSING_TOKENS, is_missing, parse_number, parse_number_or_missing};
pub use column::Column;
pub use layout::SEPARATORS;
pub use matrix::Matrix;
pub use records::Record;
pub use selection::{RowFilter, Selection};
pub use source::read_text;
pub use table::{PREVIEW_ROW_COUNT, Table};
