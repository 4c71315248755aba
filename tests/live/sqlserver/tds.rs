//! The subset of the TDS wire format that the mock server uses.

use std::io::{Read, Result, Write};

/// The packet type of a SQL batch.
pub const BATCH: u8 = 0x01;
/// The packet type of a server response.
pub const REPLY: u8 = 0x04;
/// The packet type of a PRELOGIN message.
pub const PRELOGIN: u8 = 0x12;

const HEADER_BYTES: usize = 8;
const PACKET_BYTES: usize = 4096;

/// Reads one message, and returns its packet type and payload.
pub fn receive_message(stream: &mut impl Read) -> Result<(u8, Vec<u8>)> {
    let mut payload = Vec::new();
    loop {
        let mut header = [0; HEADER_BYTES];
        stream.read_exact(&mut header)?;
        let length = usize::from(u16::from_be_bytes([header[2], header[3]])) - HEADER_BYTES;
        stream.take(length as u64).read_to_end(&mut payload)?;
        if header[1] & 1 == 1 {
            return Ok((header[0], payload));
        }
    }
}

/// Writes `payload` as one or more packets of type `kind`.
pub fn send_message(stream: &mut impl Write, kind: u8, payload: &[u8]) -> Result<()> {
    let mut chunks = payload.chunks(PACKET_BYTES - HEADER_BYTES).peekable();
    while let Some(chunk) = chunks.next() {
        let [high, low] = ((chunk.len() + HEADER_BYTES) as u16).to_be_bytes();
        let header = [kind, chunks.peek().is_none().into(), high, low, 0, 0, 1, 0];
        stream.write_all(&[&header, chunk].concat())?;
    }
    stream.flush()
}

/// Returns `text` as UTF-16LE.
pub fn encode_utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Returns the string that the UTF-16LE `bytes` encode.
pub fn decode_utf16(bytes: &[u8]) -> String {
    let units: Vec<_> = (0..bytes.len() / 2)
        .map(|index| read_u16(bytes, index * 2) as u16)
        .collect();
    String::from_utf16(&units).unwrap()
}

/// Returns the little-endian 16-bit integer at `offset`.
pub fn read_u16(bytes: &[u8], offset: usize) -> usize {
    u16::from_le_bytes([bytes[offset], bytes[offset + 1]]).into()
}

/// Returns the SQL text of a batch, which follows its headers.
pub fn parse_batch_sql(payload: &[u8]) -> String {
    decode_utf16(&payload[read_u16(payload, 0)..])
}

/// The fields of a client's LOGIN7 message.
#[derive(Debug, Clone, Default)]
pub struct Login {
    pub user: String,
    pub password: String,
    pub application: String,
    pub server: String,
    pub database: String,
    pub read_only: bool,
    pub starts_ntlm: bool,
    pub bytes: Vec<u8>,
}

impl Login {
    /// Returns the fields of the LOGIN7 payload `bytes`.
    pub fn parse(bytes: Vec<u8>) -> Self {
        let field = |offset| &bytes[read_u16(&bytes, offset)..][..read_u16(&bytes, offset + 2) * 2];
        let password: Vec<_> = field(44)
            .iter()
            .map(|b| (b ^ 0xA5).rotate_left(4))
            .collect();
        Self {
            user: decode_utf16(field(40)),
            password: decode_utf16(&password),
            application: decode_utf16(field(48)),
            server: decode_utf16(field(52)),
            database: decode_utf16(field(68)),
            read_only: bytes[26] & 0x20 != 0,
            starts_ntlm: read_u16(&bytes, 80) > 0,
            bytes,
        }
    }
}

/// Returns a PRELOGIN response whose only option says whether encryption is supported.
pub fn build_prelogin_response(supports_tls: bool) -> [u8; 7] {
    [0x01, 0, 6, 0, 1, 0xFF, if supports_tls { 1 } else { 2 }]
}

/// Returns `bytes` preceded by their 16-bit length.
pub fn prefix_byte_count(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u16).to_le_bytes(), bytes].concat()
}

fn prefix_character_count(text: &str) -> Vec<u8> {
    let bytes = encode_utf16(text);
    [&(bytes.len() as u16 / 2).to_le_bytes(), &bytes[..]].concat()
}

/// Returns a token of type `kind` with a length-prefixed `body`.
pub fn build_token(kind: u8, body: &[u8]) -> Vec<u8> {
    [&[kind], &prefix_byte_count(body)[..]].concat()
}

/// Returns a final DONE token.
pub fn build_done_token() -> Vec<u8> {
    [&[0xFD][..], &[0; 12]].concat()
}

/// Returns an ERROR token followed by DONE.
pub fn build_error_response(number: u32, message: &str) -> Vec<u8> {
    let (state_and_class, source_location) = ([1, 14], [0; 6]);
    let message = prefix_character_count(message);
    let body = [
        &number.to_le_bytes()[..],
        &state_and_class,
        &message,
        &source_location,
    ]
    .concat();
    [build_token(0xAA, &body), build_done_token()].concat()
}

/// Returns a routing ENVCHANGE token followed by DONE.
pub fn build_redirect_response(host: &str, port: u16) -> Vec<u8> {
    let route = [&[0][..], &port.to_le_bytes(), &prefix_character_count(host)].concat();
    let body = [&[20][..], &prefix_byte_count(&route), &[0, 0]].concat();
    [build_token(0xE3, &body), build_done_token()].concat()
}

/// Returns a result set of `nvarchar` columns from `lines` of comma-separated values. `-` is NULL.
pub fn build_result_set(lines: &str) -> Vec<u8> {
    // No user type, nullable, nvarchar(4000), Latin1_General_CI_AS, no name.
    const COLUMN: [u8; 15] = [0, 0, 0, 0, 1, 0, 0xE7, 0x40, 0x1F, 9, 4, 0xD0, 0, 0x34, 0];
    let column_count = lines
        .trim()
        .lines()
        .next()
        .map_or(1, |line| line.split(',').count());
    let mut bytes = [
        vec![0x81, column_count as u8, 0],
        COLUMN.repeat(column_count),
    ]
    .concat();
    for line in lines.trim().lines() {
        bytes.push(0xD1);
        for value in line.split(',').map(str::trim) {
            bytes.extend(match value {
                "-" => vec![0xFF, 0xFF],
                _ => prefix_byte_count(&encode_utf16(value)),
            });
        }
    }
    [bytes, build_done_token()].concat()
}
