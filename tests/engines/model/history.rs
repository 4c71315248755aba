//! The in-memory reference model of a history table's views and queries.

use std::collections::BTreeSet;

pub type Values = Vec<Option<String>>;

/// Minutes after 10:00.
pub type Minute = i32;

#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    pub key: Values,
    pub values: Values,
    pub deleted: bool,
    pub soft_deleted: bool,
    pub changed_at: Minute,
    /// A position or a minute, then a tie-breaker. `None` if the table has no `order_by`.
    pub order: Option<(Minute, i32)>,
}

impl Event {
    fn is_live(&self) -> bool {
        !self.deleted && !self.soft_deleted
    }

    fn is_same_row(&self, other: &Self) -> bool {
        (&self.key, &self.values, self.order, self.soft_deleted)
            == (&other.key, &other.values, other.order, other.soft_deleted)
    }
}

/// Events in the order they were appended.
pub struct History {
    pub events: Vec<Event>,
    pub has_order: bool,
    /// Whether the first order value is the row's time.
    pub order_is_time: bool,
    /// Whether the order values are among the source's columns.
    pub order_is_in_view: bool,
}

/// The interval in which `event` is the current version of its key.
pub struct Period<'a> {
    pub event: &'a Event,
    pub from: Minute,
    pub to: Option<Minute>,
}

impl History {
    fn list_keys(&self) -> BTreeSet<&Values> {
        self.events.iter().map(|event| &event.key).collect()
    }

    /// Returns the time at which `event` takes effect.
    fn get_effective_time(&self, event: &Event) -> Minute {
        let order_time = event.order.map(|(minute, _)| minute);
        let has_same_order_time = |other: &Event| {
            other.key == event.key
                && !other.deleted
                && other.order.map(|order| order.0) == order_time
        };
        match order_time {
            _ if !self.order_is_time => event.changed_at,
            _ if event.deleted && self.events.iter().any(has_same_order_time) => event.changed_at,
            order_time => order_time.unwrap_or(event.changed_at),
        }
    }

    /// Returns the events of `key` with their effective times, oldest first.
    fn rank_events(&self, key: &Values) -> Vec<(&Event, Minute)> {
        let mut max_order = None;
        let mut ranked = Vec::new();
        for event in self.events.iter().filter(|event| event.key == *key) {
            max_order = max_order.max(event.order);
            let by_arrival = event.deleted && event.order.is_none();
            ranked.push((if by_arrival { max_order } else { event.order }, event));
        }
        ranked.sort_by_key(|(order, _)| *order);
        ranked
            .into_iter()
            .map(|(_, event)| (event, self.get_effective_time(event)))
            .collect()
    }

    fn get_row_as_of(&self, key: &Values, time: Minute) -> Option<&Event> {
        let (latest, _) = self
            .rank_events(key)
            .into_iter()
            .rfind(|(_, event_time)| *event_time <= time)?;
        latest.is_live().then_some(latest)
    }

    /// Returns the live rows at `time`, for a table with a key.
    pub fn get_rows_as_of(&self, time: Minute) -> Vec<&Event> {
        self.list_keys()
            .into_iter()
            .filter_map(|key| self.get_row_as_of(key, time))
            .collect()
    }

    /// Returns the live rows at `time`, for a table without a key.
    pub fn get_keyless_rows_as_of(&self, time: Minute) -> Vec<&Event> {
        let (deletes, mut rows): (Vec<&Event>, Vec<&Event>) = self
            .events
            .iter()
            .filter(|event| event.changed_at <= time)
            .partition(|event| event.deleted);
        for delete in deletes {
            if let Some(index) = rows.iter().position(|row| row.is_same_row(delete)) {
                rows.remove(index);
            }
        }
        rows
    }

    /// Returns the validity period of each row version.
    pub fn list_periods(&self) -> Vec<Period<'_>> {
        let mut periods = Vec::new();
        for key in self.list_keys() {
            let ranked = self.rank_events(key);
            let is_replay = |index: usize| {
                let ((event, time), (previous, previous_time)) = (ranked[index], ranked[index - 1]);
                self.has_order
                    && event.is_same_row(previous)
                    && event.deleted == previous.deleted
                    && previous_time <= time
            };
            let rows: Vec<_> = (0..ranked.len())
                .filter(|&index| index == 0 || !is_replay(index))
                .map(|index| ranked[index])
                .collect();
            let get_min_time_from =
                |index: usize| rows[index..].iter().map(|(_, time)| *time).min();
            for (index, (event, _)) in rows
                .iter()
                .enumerate()
                .filter(|(_, (event, _))| event.is_live())
            {
                periods.push(Period {
                    event,
                    from: get_min_time_from(index).unwrap(),
                    to: get_min_time_from(index + 1),
                });
            }
        }
        periods
    }

    /// Returns each key's change type between `since` and `until`. `all` includes the keys without
    /// events in that window.
    pub fn list_changes(
        &self,
        since: Minute,
        until: Minute,
        all: bool,
    ) -> Vec<(&Values, &'static str)> {
        let has_event_in_window = |key: &&Values| {
            self.rank_events(key)
                .iter()
                .any(|(_, time)| since < *time && *time <= until)
        };
        let keys = self
            .list_keys()
            .into_iter()
            .filter(|key| all || has_event_in_window(key));
        let changes = keys.filter_map(|key| {
            match (
                self.get_row_as_of(key, since),
                self.get_row_as_of(key, until),
            ) {
                (None, None) => None,
                (None, Some(_)) => Some((key, "New")),
                (Some(_), None) => Some((key, "Deleted")),
                (Some(old), Some(new))
                    if old.values == new.values
                        && (!self.order_is_in_view || old.order == new.order) =>
                {
                    Some((key, "NoChange"))
                }
                (Some(_), Some(_)) => Some((key, "Update")),
            }
        });
        changes.collect()
    }
}
