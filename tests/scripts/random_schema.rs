//! Generates random MySQL statements, one per line, over a small set of names that include special
//! characters.

use fastrand::Rng;

const TABLES: [&str; 6] = ["t", "T", "`order`", "`a b;c`", "1st", "`größe``s`"];
const COLUMNS: [&str; 9] = [
    "id",
    "ID",
    "`key`",
    "`a,b) -- c`",
    "`it's \"x\" \\`",
    "客户",
    "2nd",
    "comment",
    "`/* É */`",
];
const INDEXES: [&str; 5] = ["k", "`K 2`", "id", "id_2", "`key`"];
const TYPES: [&str; 25] = [
    "int",
    "tinyint(1)",
    "INTEGER(5) UNSIGNED",
    "tinyint(1) zerofill",
    "bigint signed",
    "bool",
    "serial",
    "dec(7)",
    "numeric(65,30)",
    "float(25)",
    "double precision",
    "bit(9)",
    "char",
    "national varchar(7)",
    "varchar(9) charset binary",
    "varchar(20) collate latin1_bin",
    "varbinary(3)",
    "text(70)",
    "text",
    "tinytext ascii",
    "datetime(2)",
    "timestamp",
    "json",
    "enum('a''b', \"c,d)\", 'e\\\\f ')",
    "set('x','y')",
];
const COMMENTS: [&str; 5] = [
    "''",
    "'plain'",
    "'it\\'s; -- ''é'''",
    "\"a\\nb\\\\\"",
    "'/* 客 */ '",
];
const CHARSETS: [&str; 4] = ["latin1", "utf8mb3", "utf8mb4", "binary"];

/// An infinite iterator of random statements.
pub struct RandomScript(Rng);

impl Iterator for RandomScript {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        let (table, other, index) = (
            self.choose_item(&TABLES),
            self.choose_item(&TABLES),
            self.choose_item(&INDEXES),
        );
        let max_actions = self.0.usize(1..=4);
        let statement = match self.0.u8(..30) {
            // A simple table with many columns, so that later statements often refer to existing
            // objects.
            0 | 1 => {
                let columns = COLUMNS[1..].iter().filter(|_| self.0.u8(..4) > 0);
                let columns = Vec::from_iter(columns.map(|name| format!("{name} int")));
                format!("CREATE TABLE {table} ({})", columns.join(", "))
            }
            2..6 => {
                let existence_clause = self.choose_item(&["", "IF NOT EXISTS"]);
                let (columns, option) = (
                    self.generate_list(4, Self::generate_column),
                    self.generate_option(),
                );
                let key =
                    self.generate_optional(2, |script| format!(", {}", script.generate_key()));
                format!("CREATE TABLE {existence_clause} {table} ({columns}{key}) {option}")
            }
            6 => format!("CREATE TABLE {table} LIKE {other}"),
            7 => format!("RENAME TABLE {table} TO {other}"),
            8 if self.0.bool() => format!("DROP TABLE IF EXISTS {table}"),
            9 => format!(
                "CREATE UNIQUE INDEX {index} ON {table} ({})",
                self.generate_key_parts()
            ),
            10 => format!("DROP INDEX {index} ON {table}"),
            _ => format!(
                "ALTER TABLE {table} {}",
                self.generate_list(max_actions, Self::generate_action)
            ),
        };
        Some(statement + ";\n")
    }
}

impl RandomScript {
    /// Returns a generator whose output is determined by `seed`.
    pub fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    fn choose_item(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.0.usize(..choices.len())]
    }

    fn generate_optional(&mut self, one_in: u8, text: impl FnOnce(&mut Self) -> String) -> String {
        match self.0.u8(..one_in) {
            0 => text(self),
            _ => String::new(),
        }
    }

    fn generate_list(&mut self, max_count: usize, item: impl Fn(&mut Self) -> String) -> String {
        let count = self.0.usize(1..=max_count);
        Vec::from_iter((0..count).map(|_| item(self))).join(", ")
    }

    fn generate_column(&mut self) -> String {
        let (name, data_type) = (self.choose_item(&COLUMNS), self.choose_item(&TYPES));
        let generated = self.generate_optional(12, |_| "AS (NULL) STORED".to_owned());
        let nullable = match data_type {
            // MySQL accepts `serial NULL`, but its dump of that column defines a different one.
            "serial" => "",
            _ => self.choose_item(&["", "", "NULL", "NOT NULL", "DEFAULT NULL"]),
        };
        let key = self.generate_optional(5, |script| {
            script
                .choose_item(&["UNIQUE", "UNIQUE KEY", "PRIMARY KEY"])
                .to_owned()
        });
        let comment = self.generate_optional(3, |script| {
            format!("COMMENT {}", script.choose_item(&COMMENTS))
        });
        format!("{name} {data_type} {generated} {nullable} {key} {comment}")
    }

    fn generate_key_parts(&mut self) -> String {
        self.generate_list(2, |script| {
            format!(
                "{} {}",
                script.choose_item(&COLUMNS),
                script.choose_item(&["", "", "DESC"])
            )
        })
    }

    fn generate_key(&mut self) -> String {
        let name = self.generate_optional(2, |script| script.choose_item(&INDEXES).to_owned());
        let parts = self.generate_key_parts();
        match self.0.u8(..4) {
            0 => format!("PRIMARY KEY ({parts})"),
            1 => format!("KEY {name} ({parts})"),
            2 => format!("UNIQUE {name} ({parts})"),
            _ => format!("CONSTRAINT {name} UNIQUE KEY ({parts})"),
        }
    }

    fn generate_option(&mut self) -> String {
        match self.0.u8(..3) {
            0 => format!("COMMENT = {}", self.choose_item(&COMMENTS)),
            1 => format!("DEFAULT CHARSET {}", self.choose_item(&CHARSETS)),
            _ => "ROW_FORMAT=DYNAMIC".to_owned(),
        }
    }

    fn generate_action(&mut self) -> String {
        let (column, other) = (self.choose_item(&COLUMNS), self.choose_item(&COLUMNS));
        let position = match self.0.u8(..5) {
            0 => "FIRST".to_owned(),
            1 => format!("AFTER {other}"),
            _ => String::new(),
        };
        match self.0.u8(..20) {
            0..5 => format!("ADD {} {position}", self.generate_column()),
            5 => format!(
                "ADD COLUMN ({})",
                self.generate_list(2, Self::generate_column)
            ),
            6 | 7 => format!("MODIFY {} {position}", self.generate_column()),
            8 | 9 => format!("CHANGE {column} {} {position}", self.generate_column()),
            10 => format!("RENAME COLUMN {column} TO {other}"),
            11 | 12 => format!("DROP {column}"),
            13 | 14 => format!("ADD {}", self.generate_key()),
            15 => format!("DROP KEY {}", self.choose_item(&INDEXES)),
            16 => self
                .choose_item(&["DROP PRIMARY KEY", "DROP INDEX `PRIMARY`"])
                .to_owned(),
            17 => format!(
                "RENAME KEY {} TO {}",
                self.choose_item(&INDEXES),
                self.choose_item(&INDEXES)
            ),
            18 if self.0.bool() => format!("CONVERT TO CHARSET {}", self.choose_item(&CHARSETS)),
            18 => format!("RENAME TO {}", self.choose_item(&TABLES)),
            _ => self.generate_option(),
        }
    }
}
