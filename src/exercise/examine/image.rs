//! The size of an image in a result, from its header.

use serde_json::Value;

use super::excerpt;
use super::shape::decode_base64;
use crate::record::Image;
use crate::secrets::Secrets;

pub(super) fn measure(block: &Value, secrets: &Secrets) -> Option<Image> {
    let data = decode_base64(block["data"].as_str().filter(|_| block["type"] == "image")?)?;
    Some(Image { mime_type: excerpt(block["mimeType"].as_str()?, 60, secrets), bytes: data.len(), longest_side: None })
}
