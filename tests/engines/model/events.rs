//! Generates seeded random inserts, updates, deletes and key changes. Events can arrive late or
//! twice, and their `changed_at` values can repeat or decrease.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::history::{Event, Minute, Values};

pub const LAST_MINUTE: Minute = 20;
const STEP_COUNT: i32 = 260;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OrderKind {
    Arrival,
    Position,
    Time,
    /// A time with an offset and seven fractional digits, then a number.
    TimeAndNumber,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum KeyKind {
    Number,
    TextAndNumber,
    NullableNumber,
    None,
}

#[derive(Debug, Clone, Copy)]
pub struct TableKind {
    pub key: KeyKind,
    pub order: OrderKind,
    pub soft_deletes: bool,
}

/// Returns the events of a table of `kind`, in arrival order. If `unordered_deletes` is true, some
/// deletes have no order value.
pub fn generate_events(kind: TableKind, unordered_deletes: bool, rng: &mut Rng) -> Vec<Event> {
    let mut live: BTreeMap<Values, Event> = BTreeMap::new();
    let mut events = Vec::new();
    for step in 0..STEP_COUNT {
        let now = step * LAST_MINUTE / STEP_COUNT;
        let order = match kind.order {
            OrderKind::Arrival => None,
            OrderKind::Position => Some((step / 2, 0)),
            OrderKind::Time => Some((now, 0)),
            OrderKind::TimeAndNumber => Some((now, rng.i32(0..2))),
        };
        let mut row = Event {
            key: generate_key(kind.key, rng),
            values: vec![
                choose_nullable(&["a", "a1", "", "A"], rng),
                choose_nullable(&["1", "11"], rng),
            ],
            deleted: false,
            soft_deleted: kind.soft_deletes && rng.u8(..8) == 0,
            changed_at: (now + [0, 0, 0, 1, -3][rng.usize(..5)]).max(0),
            order,
        };
        let old = live.get(&row.key).cloned();
        match (old, rng.u8(..10)) {
            _ if kind.key == KeyKind::None => row.deleted = rng.u8(..3) == 0,
            (Some(old), action @ 0..=3) => {
                let order = match rng.u8(..3) {
                    0 if unordered_deletes => None,
                    1 if old.order.is_some() => old.order,
                    _ => order,
                };
                events.push(Event {
                    values: vec![None; 2],
                    deleted: true,
                    soft_deleted: false,
                    order,
                    ..row.clone()
                });
                live.remove(&row.key);
                row.values = old.values;
                match action {
                    0 => row.key = generate_key(kind.key, rng),
                    1 => {} // Reinsert the row unchanged.
                    _ => continue,
                }
            }
            (None, 0) => row.order = None,
            _ => {}
        }
        live.insert(row.key.clone(), row.clone());
        events.push(row);
    }
    if kind.order != OrderKind::Arrival {
        delay_and_duplicate(&mut events, rng);
    }
    events
}

/// Delays or duplicates a quarter of `events`.
fn delay_and_duplicate(events: &mut Vec<Event>, rng: &mut Rng) {
    for _ in 0..events.len() / 4 {
        let source_index = rng.usize(..events.len());
        let mut event = match rng.bool() {
            true => events.remove(source_index),
            false => events[source_index].clone(),
        };
        event.changed_at = (event.changed_at + rng.i32(0..4)).min(LAST_MINUTE);
        events.insert(rng.usize(source_index..=events.len()), event);
    }
}

fn generate_key(kind: KeyKind, rng: &mut Rng) -> Values {
    let number = |rng: &mut Rng, limit| Some(rng.u8(..limit).to_string());
    match kind {
        KeyKind::Number => vec![number(rng, 60)],
        KeyKind::TextAndNumber => vec![
            Some(["x", "X", "x1"][rng.usize(..3)].to_owned()),
            number(rng, 20),
        ],
        KeyKind::NullableNumber => vec![number(rng, 40).filter(|number| number != "0")],
        KeyKind::None => Vec::new(),
    }
}

/// Returns one of `choices`, or `None` for NULL.
fn choose_nullable(choices: &[&str], rng: &mut Rng) -> Option<String> {
    choices
        .get(rng.usize(..=choices.len()))
        .map(|choice| choice.to_string())
}
