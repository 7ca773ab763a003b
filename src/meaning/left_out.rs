//! What a build without the feature `meaning` has in place of the runtime and the downloader.

pub mod encoder {
    use crate::error::Result;
    use crate::meaning::vector::Vector;
    use std::path::Path;

    /// There never is one.
    pub enum Encoder {}

    impl Encoder {
        pub fn load(_folder: &Path) -> Result<Encoder> {
            Err(crate::meaning::not_built_in())
        }

        pub fn embed(&self, _text: &str, _most_passages: usize) -> Result<Vec<Vector>> {
            match *self {}
        }
    }
}

pub mod hub {
    use crate::error::Result;
    use crate::meaning::files::OpenFile;

    pub fn open(_url: &str) -> Result<Option<OpenFile>> {
        Err(crate::meaning::not_built_in())
    }
}
