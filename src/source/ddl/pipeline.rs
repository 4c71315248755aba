//! Parses batches of statements on worker threads while the calling thread splits and replays.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, sync_channel};

use super::grammar::Parser;
use super::replay::Replay;
use super::split::RawStatement;
use super::statement::Statement;
use crate::catalog::SourceKind;
use crate::diagnostic::{Diagnostic, Result};
use crate::source::ReadResult;

/// Large enough to amortize the transfer to a worker thread, and small enough to fit in the CPU
/// cache.
const BATCH_BYTES: usize = 48 << 10;
/// Parsing is about two thirds of the work, so more batches would only use more memory.
const MAX_PENDING_BATCHES: usize = 6;

type ParsedBatch = Vec<(RawStatement, Result<Vec<Statement>>)>;

/// Parses statements in parallel and replays them in input order.
pub struct Pipeline {
    kind: SourceKind,
    batch: Vec<RawStatement>,
    batch_bytes: usize,
    /// The batches being parsed, oldest first.
    pending_batches: VecDeque<Receiver<(Parser, ParsedBatch)>>,
    /// Parsers are reused to keep their lexers' token caches.
    idle_parsers: Vec<Parser>,
    replay: Replay,
}

impl Pipeline {
    /// Returns an empty pipeline for dialect `kind`.
    pub fn new(kind: SourceKind) -> Self {
        Self {
            kind,
            batch: Vec::new(),
            batch_bytes: 0,
            pending_batches: VecDeque::new(),
            idle_parsers: Vec::new(),
            replay: Replay::new(kind),
        }
    }

    /// Queues `raw_statement`. Returns an error if the replay of a queued statement fails.
    pub fn push_statement(&mut self, raw_statement: RawStatement) -> Result<()> {
        self.batch_bytes += raw_statement.text.len() + size_of::<RawStatement>();
        self.batch.push(raw_statement);
        if self.batch_bytes < BATCH_BYTES {
            return Ok(());
        }
        // Tokens use many times the memory of their text, so an oversized batch is parsed
        // synchronously. So is a batch on a thread of the pool, which could deadlock waiting for
        // the pool.
        if self.batch_bytes > 4 * BATCH_BYTES || rayon::current_thread_index().is_some() {
            return self.flush_batches();
        }
        let (parser, batch) = self.take_batch();
        let (sender, receiver) = sync_channel(1);
        rayon::spawn(move || drop(sender.send(parse_batch(parser, batch))));
        self.pending_batches.push_back(receiver);
        self.replay_until(MAX_PENDING_BATCHES - 1)
    }

    /// Replays the queued statements and then records `warning`, to keep diagnostics in order.
    /// Returns any replay error.
    pub fn add_warning(&mut self, warning: Diagnostic) -> Result<()> {
        self.flush_batches()?;
        self.replay.add_warning(warning);
        Ok(())
    }

    /// Replays the queued statements and returns the resulting tables and diagnostics.
    pub fn finish(mut self) -> Result<ReadResult> {
        self.flush_batches()?;
        Ok(self.replay.finish())
    }

    fn take_batch(&mut self) -> (Parser, Vec<RawStatement>) {
        self.batch_bytes = 0;
        let parser = self
            .idle_parsers
            .pop()
            .unwrap_or_else(|| Parser::new(self.kind));
        (parser, std::mem::take(&mut self.batch))
    }

    fn flush_batches(&mut self) -> Result<()> {
        let (parser, batch) = self.take_batch();
        let last_batch = parse_batch(parser, batch);
        self.replay_until(0)?;
        self.replay_batch(last_batch)
    }

    fn replay_until(&mut self, max_pending: usize) -> Result<()> {
        while self.pending_batches.len() > max_pending
            && let Some(receiver) = self.pending_batches.pop_front()
        {
            self.replay_batch(
                receiver
                    .recv()
                    .expect("a panic in the pool ends the process"),
            )?;
        }
        Ok(())
    }

    fn replay_batch(&mut self, (parser, parsed): (Parser, ParsedBatch)) -> Result<()> {
        self.idle_parsers.push(parser);
        (parsed.into_iter()).try_for_each(|(raw_statement, statements)| {
            self.replay.run_statements(&raw_statement, statements?)
        })
    }
}

fn parse_batch(mut parser: Parser, batch: Vec<RawStatement>) -> (Parser, ParsedBatch) {
    let parse_one = |raw_statement| {
        let statements = parser.parse_raw_statement(&raw_statement);
        (raw_statement, statements)
    };
    let parsed = batch.into_iter().map(parse_one).collect();
    (parser, parsed)
}
