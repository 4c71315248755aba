//! Applies the flags to the settings from `lastrow.yaml`.

use std::path::Path;

use lastrow::config::{ColumnRule, DeletedWhen, List, Load, Rules};
use lastrow::output::StaleFilePolicy;
use lastrow::{Config, Result};

use super::arguments::{
    ConnectionFlags, GlobalFlags, LoadFlags, MigrationFlags, ProjectFlags, SelectionFlags,
    TableFlags, TargetFlags, ViewsFlags,
};
use super::values::{ALL_TABLES, parse_name_list, split_scope};

const DEFAULT_CONFIG_PATH: &str = "lastrow.yaml";

impl GlobalFlags {
    /// Returns the value of `--config`, or the default path.
    pub fn get_config_path(&self) -> &Path {
        self.config
            .as_deref()
            .unwrap_or(Path::new(DEFAULT_CONFIG_PATH))
    }

    /// Returns the config with `--strict` and `--allow` applied. If `reads_file` is false, the config file is
    /// ignored.
    pub fn load_config(&self, reads_file: bool) -> Result<Config> {
        let path = self.get_config_path();
        let mut config = match reads_file && (self.config.is_some() || path.exists()) {
            true => Config::load(path)?,
            false => Config::default(),
        };
        config.strict |= self.strict;
        config.allow.0.extend(List::from_iter(&self.allow).0);
        Ok(config)
    }
}

impl ProjectFlags {
    /// Returns whether to remove stale generated files. With `--include` they are kept, because they may belong
    /// to tables outside this run.
    pub fn get_stale_file_policy(&self) -> StaleFilePolicy {
        match self.selection.include.is_empty() {
            true => StaleFilePolicy::Remove,
            false => StaleFilePolicy::Keep,
        }
    }

    /// Overrides the settings in `config` with these flags.
    pub fn apply_to_config(mut self, config: &mut Config) {
        self.sources.append(&mut self.flag_sources);
        replace_unless_empty(&mut config.sources, self.sources);
        replace_unless_empty(&mut config.databases, self.databases);
        config.from = self.script.from.or(config.from);
        config.encoding = self.script.encoding.or(config.encoding.take());
        let flag_variables = &self.script.variables;
        config.variables.retain(|(name, _)| {
            !flag_variables
                .iter()
                .any(|(other, _)| other.eq_ignore_ascii_case(name))
        });
        config.variables.extend(self.script.variables);
        self.target.apply_to_config(config);
        self.selection.apply_to_config(config);
        self.tables.apply_to_config(config);
        self.loading.apply_to_config(config);
        self.connection.apply_to_config(config);
    }
}

impl TargetFlags {
    /// Overrides the settings in `config` with these flags.
    pub fn apply_to_config(self, config: &mut Config) {
        if let Some(target) = self.target {
            // The config file's `variant` belongs to the config file's `target`, so a different target
            // discards it.
            config.variant.take_if(|_| {
                config
                    .target
                    .as_ref()
                    .is_some_and(|configured| configured.value != target)
            });
            config.target = Some(target.into());
        }
        config.variant = self.variant.map(Into::into).or(config.variant.take());
        config.templates = self.templates.or(config.templates.take());
    }
}

impl SelectionFlags {
    /// Overrides `include` in `config`. `--exclude` appends to `exclude`, so a flag never selects a table that
    /// the config file excludes.
    pub fn apply_to_config(self, config: &mut Config) {
        replace_unless_empty(&mut config.include.0, List::from_iter(self.include).0);
        config.exclude.0.extend(List::from_iter(self.exclude).0);
    }
}

impl ConnectionFlags {
    /// Overrides the settings in `config` with these flags.
    pub fn apply_to_config(self, config: &mut Config) {
        config.ca_file = self.ca_file.or(config.ca_file.take());
        config.timeout = self.timeout.or(config.timeout);
    }
}

impl TableFlags {
    fn apply_to_config(self, config: &mut Config) {
        config.names.case = self.name_case.unwrap_or(config.names.case);
        for mapping in &self.schema {
            let (from, to) = split_scope(mapping);
            config.schemas.retain(|configured, _| {
                from != ALL_TABLES && !configured.eq_ignore_ascii_case(from)
            });
            config.schemas.insert(from.into(), to.to_owned());
        }
        let global_rules = Rules {
            views: (!self.views.is_empty()).then(|| List::from_iter(self.views)),
            latest: self.latest.map(Into::into),
            keep_lengths: self.keep_lengths.then_some(true),
            ..Rules::default()
        };
        config.overrides.push((ALL_TABLES.into(), global_rules));
        let mut add_override = |flags: &[String], set_rule: fn(&mut Rules, &str)| {
            for (table, value) in flags.iter().map(|flag| split_scope(flag)) {
                let mut rules = Rules::default();
                set_rule(&mut rules, value);
                config.overrides.push((table.into(), rules));
            }
        };
        add_override(&self.key, |rules, columns| {
            rules.key = Some(parse_name_list(columns))
        });
        add_override(&self.order_by, |rules, columns| {
            rules.order_by = Some(parse_name_list(columns))
        });
        add_override(&self.exclude_columns, |rules, columns| {
            rules.exclude_columns = parse_name_list(columns)
        });
        add_override(&self.unprotected, |rules, columns| {
            let rule = ColumnRule {
                unprotected: Some(true.into()),
                ..ColumnRule::default()
            };
            rules.columns = parse_name_list(columns)
                .0
                .into_iter()
                .map(|name| (name, rule.clone()))
                .collect();
        });
        add_override(&self.source_time_zone, |rules, zone| {
            rules.source_time_zone = Some(zone.into())
        });
        add_override(&self.deleted_when, |rules, column| {
            rules.deleted_when = Some(DeletedWhen {
                column: column.into(),
                equals: List::default(),
            });
        });
    }
}

impl LoadFlags {
    /// Overrides the settings in `config` with these flags.
    pub fn apply_to_config(self, config: &mut Config) {
        config.via = self.via.or(config.via);
        let mut add_override = |table: &str, load: Option<Load>, hash: List| {
            let load = load.map(Into::into);
            config.overrides.push((
                table.into(),
                Rules {
                    load,
                    hash,
                    ..Rules::default()
                },
            ));
        };
        for (table, load) in self.load {
            add_override(&table, Some(load), List::default());
        }
        for (table, columns) in self.hash.iter().map(|flag| split_scope(flag)) {
            add_override(table, None, parse_name_list(columns));
        }
    }
}

impl MigrationFlags {
    /// Overrides the settings in `config` with these flags.
    pub fn apply_to_config(self, config: &mut Config) {
        self.project.apply_to_config(config);
        let renames = self.renamed_table.into_iter().chain(self.renamed_column);
        config
            .overrides
            .extend(renames.map(|(table, rules)| (table.into(), rules)));
        config.not_renamed = self.not_renamed;
        config.out = self.out.or(config.out.take());
    }
}

impl ViewsFlags {
    /// Overrides the settings in `config` with these flags.
    pub fn apply_to_config(self, config: &mut Config) {
        // In the config file, these settings apply to the source, not to the warehouse.
        (
            config.include,
            config.exclude,
            config.ca_file,
            config.databases,
        ) = Default::default();
        self.target.apply_to_config(config);
        self.selection.apply_to_config(config);
        self.connection.apply_to_config(config);
    }
}

fn replace_unless_empty<T>(setting: &mut Vec<T>, flags: Vec<T>) {
    if !flags.is_empty() {
        *setting = flags;
    }
}
