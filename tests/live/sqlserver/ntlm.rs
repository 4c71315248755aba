//! A minimal NTLMv2 server, which verifies that a client knows a password.

use hmac::{Hmac, Mac};
use md4::{Digest, Md4};

use super::tds::{decode_utf16, encode_utf16, read_u16};

const NONCE: &[u8; 8] = b"8 random";

/// Returns a CHALLENGE message.
pub fn build_challenge() -> Vec<u8> {
    // Unicode, NTLM, extended session security, target information, 128-bit keys.
    const FLAGS: u32 = 0x2088_0201;
    const HEADER_BYTES: u8 = 48;
    // A timestamp, then the end of the list.
    let target_information = [&[7, 0, 8, 0][..], &[1; 8], &[0; 4]].concat();
    let field = |length: u8| [length, 0, length, 0, HEADER_BYTES, 0, 0, 0];
    let parts: [&[u8]; 8] = [
        b"NTLMSSP\0",
        &2u32.to_le_bytes(),
        &field(0),
        &FLAGS.to_le_bytes(),
        NONCE,
        &[0; 8],
        &field(target_information.len() as u8),
        &target_information,
    ];
    parts.concat()
}

/// Returns `DOMAIN\user` if the AUTHENTICATE `message` was computed from `password`.
pub fn authenticate_user(message: &[u8], password: &str) -> Option<String> {
    let field = |offset| &message[read_u16(message, offset + 4)..][..read_u16(message, offset)];
    let (proof, client_data) = field(20).split_at(16);
    let (domain, user) = (decode_utf16(field(28)), decode_utf16(field(36)));
    let key = compute_hmac_md5(
        &Md4::digest(encode_utf16(password)),
        &encode_utf16(&(user.to_uppercase() + &domain)),
    );
    let expected = compute_hmac_md5(&key, &[NONCE, client_data].concat());
    (proof == expected).then(|| format!("{domain}\\{user}"))
}

fn compute_hmac_md5(key: &[u8], data: &[u8]) -> Vec<u8> {
    let mac = Hmac::<md5::Md5>::new_from_slice(key).unwrap();
    mac.chain_update(data).finalize().into_bytes().to_vec()
}
