//! Bytes as text: chardetng names the encoding, and encoding_rs decodes it.

use std::fs::File;
use std::io::{self, Read, Seek};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::CHUNK;

/// The encoding that the byte-order mark states, or else the detector's.
pub fn detect(mut file: &File) -> io::Result<&'static Encoding> {
    /// The detector skims ASCII, but is slow from the first other byte on.
    const CHUNKS_WEIGHED: usize = 2;
    /// Without this hint, a lone £ or µ is taken for Polish or Chinese.
    const WESTERN_DOMAIN: &[u8] = b"fr";

    let (mut detector, mut chunk, mut weighed) =
        (EncodingDetector::new(Iso2022JpDetection::Deny), Vec::new(), 0);
    file.rewind()?;
    file.take(CHUNK as u64).read_to_end(&mut chunk)?;
    if let Some((encoding, _)) = Encoding::for_bom(&chunk) {
        return Ok(encoding);
    }
    loop {
        weighed += usize::from(detector.feed(&chunk, chunk.is_empty()));
        if chunk.is_empty() || weighed == CHUNKS_WEIGHED {
            return Ok(detector.guess(Some(WESTERN_DOMAIN), Utf8Detection::Allow));
        }
        chunk.clear();
        file.take(CHUNK as u64).read_to_end(&mut chunk)?;
    }
}

/// The file from its start, as UTF-8. Bytes that are not of the encoding become U+FFFD.
pub fn decoded<'a>(mut file: &'a File, encoding: &'static Encoding) -> io::Result<impl Read + 'a> {
    file.rewind()?;
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding))
        .bom_override(true)
        .strip_bom(true)
        .build(file))
}
