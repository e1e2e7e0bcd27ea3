//! Whether a finished run found something that needs the user's attention.

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Clean,
    NeedsAttention,
}

impl Outcome {
    pub fn clean_if(is_clean: bool) -> Self {
        if is_clean {
            Self::Clean
        } else {
            Self::NeedsAttention
        }
    }
}
