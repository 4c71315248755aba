//! A simulated source table with random schema changes, and a log of every row loaded from it.

use std::collections::BTreeMap;
use std::fmt::Write;

use fastrand::Rng;

/// A row's values by column index in `Table::columns`. NULL has no entry.
pub type Values = BTreeMap<usize, String>;

/// The numeric source types. A random type change stays within one of these three lists.
pub const NUMERIC_TYPES: [&str; 5] = [
    "smallint",
    "int",
    "bigint",
    "decimal(12,2)",
    "decimal(25,4)",
];
/// The text source types.
pub const TEXT_TYPES: [&str; 2] = ["varchar(10)", "text"];
/// The date and timestamp source types.
pub const TEMPORAL_TYPES: [&str; 2] = ["date", "datetime"];

/// The first columns of every table. `id` and `code` are each unique among the current rows.
const FIXED_COLUMNS: [&str; 3] = ["id", "code", "seq"];
/// The index of the `seq` column.
pub const SEQ_INDEX: usize = 2;

/// A source column. `is_live` is false once it is dropped.
#[derive(Debug, Clone)]
pub struct Column {
    pub name: String,
    pub source_type: &'static str,
    pub comment: String,
    pub is_live: bool,
    renamed_from: Option<String>,
}

/// A source table with its settings, current rows and load log.
#[derive(Debug, Clone, Default)]
pub struct Table {
    pub name: String,
    /// All columns in the order of their creation, including dropped ones.
    pub columns: Vec<Column>,
    pub key: Vec<usize>,
    pub is_ordered: bool,
    pub is_dropped: bool,
    pub was_rekeyed: bool,
    pub comment: String,
    /// Additional settings for the table's entry in `lastrow.yaml`.
    pub settings: &'static str,
    renamed_from: Option<String>,
    pub current_rows: Vec<Values>,
    /// Each row that was loaded, and whether it is a delete.
    pub history: Vec<(bool, Values)>,
}

impl Table {
    /// Returns an empty table with the fixed columns followed by `columns`. `key` has column
    /// indexes.
    pub fn new(name: &str, key: &[usize], columns: &[(&str, &'static str)]) -> Self {
        let mut table = Self {
            name: name.into(),
            key: key.into(),
            ..Self::default()
        };
        for (name, source_type) in FIXED_COLUMNS
            .map(|name| (name, "int"))
            .iter()
            .chain(columns)
        {
            table.add_column(name, source_type);
        }
        table
    }

    /// Returns each column that is not dropped, with its index.
    pub fn iter_live_columns(&self) -> impl Iterator<Item = (usize, &Column)> {
        (self.columns.iter().enumerate()).filter(|(_, column)| column.is_live)
    }

    /// Returns the live column `name`.
    pub fn get_column_mut(&mut self, name: &str) -> &mut Column {
        let mut columns = self.columns.iter_mut();
        columns.find(|c| c.is_live && c.name == name).unwrap()
    }

    /// Appends the column `name`.
    pub fn add_column(&mut self, name: &str, source_type: &'static str) {
        self.columns.push(Column {
            name: name.into(),
            source_type,
            comment: String::new(),
            is_live: true,
            renamed_from: None,
        });
    }

    /// Renames the column `old` to `new`, and declares the rename.
    pub fn rename_column(&mut self, old: &str, new: &str) {
        let column = self.get_column_mut(old);
        let old = std::mem::replace(&mut column.name, new.into());
        column.renamed_from.get_or_insert(old);
    }

    /// Renames the table to `new`, and declares the rename.
    pub fn rename(&mut self, new: &str) {
        let old = std::mem::replace(&mut self.name, new.into());
        self.renamed_from.get_or_insert(old);
    }

    /// Returns whether `id` is unique. A keyless table may have duplicate rows, which a key would
    /// merge.
    pub fn has_unique_ids(&self) -> bool {
        let ids: std::collections::BTreeSet<_> =
            self.current_rows.iter().map(|row| &row[&0]).collect();
        ids.len() == self.current_rows.len()
    }

    /// Sets the key to the column indexes `key`.
    pub fn set_key(&mut self, key: &[usize]) {
        self.was_rekeyed |= self.key != key;
        self.key = key.into();
        self.is_ordered &= !key.is_empty();
    }

    /// Clears the pending renames, after a migration has applied them.
    pub fn clear_renames(&mut self) {
        self.renamed_from = None;
        self.columns.iter_mut().for_each(|c| c.renamed_from = None);
    }

    /// Returns the table's MySQL `CREATE TABLE`.
    pub fn render_ddl(&self) -> String {
        let columns = self.iter_live_columns().map(|(index, column)| {
            let null = if index < FIXED_COLUMNS.len() {
                "NOT NULL"
            } else {
                ""
            };
            let Column { name, comment, .. } = column;
            format!("`{name}` {} {null} COMMENT '{comment}'", column.source_type)
        });
        let (name, comment) = (&self.name, &self.comment);
        let columns = Vec::from_iter(columns).join(", ");
        format!("CREATE TABLE `{name}` ({columns}) COMMENT '{comment}';\n")
    }

    /// Returns the key's column names, separated by commas.
    pub fn format_key_names(&self) -> String {
        Vec::from_iter(self.key.iter().map(|&index| &*self.columns[index].name)).join(",")
    }

    /// Returns the table's entry in `lastrow.yaml`.
    pub fn render_config(&self) -> String {
        let mut yaml = format!("  {}:\n    key: [{}]\n", self.name, self.format_key_names());
        let renamed_columns = self.iter_live_columns().filter_map(|(_, column)| {
            let old = column.renamed_from.as_ref()?;
            Some(format!("{}: {{renamed_from: {old}}}", column.name))
        });
        let lines = [
            format!(
                "columns: {{{}}}",
                Vec::from_iter(renamed_columns).join(", ")
            ),
            (self.renamed_from.iter())
                .map(|old| format!("renamed_from: {old}"))
                .collect(),
            if self.is_ordered { "order_by: seq" } else { "" }.into(),
            self.settings.into(),
        ];
        for line in lines {
            writeln!(yaml, "    {line}").unwrap();
        }
        yaml
    }

    /// Inserts, updates and deletes random rows, each key at most once. Returns the number of rows
    /// appended to `history`.
    pub fn change_random_rows(&mut self, rng: &mut Rng) -> usize {
        let start = self.history.len();
        for old in std::mem::take(&mut self.current_rows) {
            match rng.u8(..4) {
                0 => self.delete_row(&old),
                1 => {
                    let mut new = self.generate_row(rng);
                    let unchanged_index = if self.key.is_empty() {
                        0
                    } else {
                        rng.usize(..2)
                    };
                    new.insert(unchanged_index, old[&unchanged_index].clone());
                    let get_key = |row: &Values| {
                        Vec::from_iter(self.key.iter().map(|index| row[index].clone()))
                    };
                    if self.key.is_empty() || get_key(&old) != get_key(&new) {
                        self.delete_row(&old);
                    }
                    self.insert_row(new);
                }
                _ => self.current_rows.push(old),
            }
        }
        for _ in 0..3 {
            let row = self.generate_row(rng);
            if self.key.is_empty() && rng.u8(..4) == 0 {
                self.insert_row(row.clone());
            }
            self.insert_row(row);
        }
        self.history.len() - start
    }

    fn insert_row(&mut self, row: Values) {
        self.history.push((false, row.clone()));
        self.current_rows.push(row);
    }

    /// Logs a delete of `row` with only the required values: the key and order, or all columns
    /// without a key.
    fn delete_row(&mut self, row: &Values) {
        let mut row = row.clone();
        row.retain(|index, _| match self.key.is_empty() {
            true => self.columns[*index].is_live,
            false => self.key.contains(index) || (self.is_ordered && *index == SEQ_INDEX),
        });
        self.history.push((true, row));
    }

    fn generate_row(&self, rng: &mut Rng) -> Values {
        let serial = self.history.len();
        let values = self.iter_live_columns().filter_map(|(index, column)| {
            let value = match column.source_type {
                _ if index < FIXED_COLUMNS.len() => (index * 1000 + serial).to_string(),
                _ if rng.u8(..5) == 0 => return None,
                "smallint" => rng.i16(..).to_string(),
                "int" => rng.i32(..).to_string(),
                "bigint" => rng.i64(..).to_string(),
                "decimal(12,2)" => format!("{}.25", rng.u32(..)),
                "decimal(25,4)" => format!("{}.0625", rng.u64(..)),
                "date" => format!("2024-05-{}", rng.u8(10..29)),
                "datetime" => format!("2024-05-04 10:{}:07", rng.u8(10..60)),
                _ => format!("text {serial}"),
            };
            Some((index, value))
        });
        values.collect()
    }

    /// Applies one random schema change that is unambiguous once renames are declared.
    /// `changed_names` has the column names added or removed since the last migration, which must
    /// not be reused before the next.
    pub fn apply_random_schema_change(
        &mut self,
        rng: &mut Rng,
        changed_names: &mut Vec<String>,
        keeps_current: bool,
    ) {
        const NAMES: [&str; 7] = ["a", "b", "c", "order", "delete_flag", "valid_to", "xmin"];
        let is_unused = |name: &&str| {
            self.iter_live_columns()
                .all(|(_, column)| column.name != *name)
                && !changed_names.contains(&name.to_string())
        };
        let unused_name = rng.choice(Vec::from_iter(NAMES.into_iter().filter(is_unused)));
        let index = rng.choice(Vec::from_iter(
            self.iter_live_columns()
                .skip(FIXED_COLUMNS.len())
                .filter(|c| !changed_names.contains(&c.1.name))
                .map(|c| c.0),
        ));
        let any_type = *rng
            .choice(&[&NUMERIC_TYPES[..], &TEXT_TYPES, &TEMPORAL_TYPES].concat())
            .unwrap();
        match (rng.u8(..14), unused_name, index) {
            (0..3, Some(name), _) => {
                changed_names.push(name.into());
                self.add_column(name, any_type);
            }
            (3..5, _, Some(index)) => {
                changed_names.push(self.columns[index].name.clone());
                self.columns[index].is_live = false;
            }
            (5..8, _, Some(index)) => {
                let column = &mut self.columns[index];
                let families = [&NUMERIC_TYPES[..], &TEXT_TYPES, &TEMPORAL_TYPES];
                let family = families.iter().find(|f| f.contains(&column.source_type));
                column.source_type = rng.choice(*family.unwrap()).unwrap();
            }
            (8, Some(new), Some(index)) => {
                changed_names.push(new.into());
                self.rename_column(&self.columns[index].name.clone(), new);
            }
            (9, ..) => self.columns[rng.usize(..2)].source_type = NUMERIC_TYPES[rng.usize(1..3)],
            (10, ..) if self.has_unique_ids() => {
                self.settings = "";
                self.set_key(rng.choice([&[0][..], &[1], &[0, 1], &[]]).unwrap());
            }
            (11, ..) => self.is_ordered = !self.is_ordered && !self.key.is_empty(),
            (12, ..) if !self.key.is_empty() => {
                let settings = ["", "views: all", "latest: table"];
                self.settings = settings[rng.usize(..2 + usize::from(keeps_current))];
            }
            _ => {
                let comment = rng.choice(["", "one", "it''s; two"]).unwrap().to_owned();
                match index {
                    Some(index) if rng.bool() => self.columns[index].comment = comment,
                    _ => self.comment = comment,
                }
            }
        }
    }
}
