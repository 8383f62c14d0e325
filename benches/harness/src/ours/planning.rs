//! The planning jobs.

use anyhow::{Result, ensure};

use super::planner::{Partition, Planner};
use super::tables::{Table, check_tables};
use crate::input::Input;
use crate::worker::Job;

/// Room for CHUNK of every row.
pub fn row_buffer(partition: &Partition, input: &Input) -> Result<Vec<i64>> {
    Ok(vec![-1; partition.row_count()? * input.shape.len()])
}

fn check_rows(chunks: &[i64], input: &Input) -> Result<()> {
    ensure!(chunks == input.touched_chunks()?.concat(), "the rows are not the touched chunks");
    Ok(())
}

/// For rows that come in any order, and perhaps more than once.
pub fn check_row_set(chunks: &[i64], input: &Input) -> Result<()> {
    let mut rows: Vec<_> = chunks.chunks(input.shape.len()).collect();
    rows.sort_unstable();
    rows.dedup();
    check_rows(&rows.concat(), input)
}

/// Plans by way of `partition`, and reads CHUNK for every row.
pub fn walk(
    planner: Planner,
    input: &Input,
    partition: impl Fn(&Planner) -> Result<Partition> + 'static,
) -> Result<Box<dyn Job>> {
    let chunks = row_buffer(&partition(&planner)?, input)?;
    Ok(Box::new(Walk { planner, partition, chunks }))
}

struct Walk<F> {
    planner: Planner,
    partition: F,
    chunks: Vec<i64>,
}

impl<F: Fn(&Planner) -> Result<Partition>> Job for Walk<F> {
    fn run(&mut self) -> Result<()> {
        (self.partition)(&self.planner)?.read_chunks(&mut self.chunks).map(drop)
    }

    fn check(&mut self, input: &Input) -> Result<()> {
        self.run()?;
        check_rows(&self.chunks, input)
    }
}

/// Reads CHUNK for every row of a given partition.
pub struct Rows {
    partition: Partition,
    chunks: Vec<i64>,
}

impl Rows {
    pub fn of(partition: Partition, input: &Input) -> Result<Self> {
        Ok(Self { chunks: row_buffer(&partition, input)?, partition })
    }
}

impl Job for Rows {
    fn run(&mut self) -> Result<()> {
        self.partition.read_chunks(&mut self.chunks).map(drop)
    }

    fn check(&mut self, input: &Input) -> Result<()> {
        self.run()?;
        check_rows(&self.chunks, input)
    }
}

/// Plans an index selection, and borrows four columns of each table.
pub struct Borrow(pub Planner);

impl Job for Borrow {
    fn run(&mut self) -> Result<()> {
        let partition = self.0.partition()?;
        (0..partition.table_count())
            .try_for_each(|table| Table::borrow(&partition, table).map(drop))
    }

    fn check(&mut self, input: &Input) -> Result<()> {
        check_tables(&self.0.partition()?, &input.factors()?, input.locator())
    }
}
