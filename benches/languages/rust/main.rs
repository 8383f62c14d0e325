//! Times reads through the Rust interface, by the protocol for arrays in benches/README.md.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{fs, io};

use zarrplan::store::Settings;
use zarrplan::transfer::Target;
use zarrplan::{Array, Element, Store};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    for line in io::stdin().lines() {
        println!("{}", answer(&line?)?.as_nanos());
    }
    Ok(())
}

fn answer(line: &str) -> Result<Duration> {
    let [operation, data_type, folder, file, numbers] = line.split('\t').collect::<Vec<_>>()[..]
    else {
        return Err(format!("not a request: {line}").into());
    };
    let numbers: Vec<i64> =
        numbers.split(' ').map(|word| Ok(word.parse()?)).collect::<Result<_>>()?;
    let mut settings = Settings::default();
    (settings.threads, settings.cache_size) = (2, numbers[1] as usize);
    let array = Array::open_in(&Store::open(folder)?.with_settings(settings), "")?;
    let read = match (operation, data_type) {
        ("read", "uint16") => each::<u16>,
        ("read", _) => each::<f32>,
        (_, "uint16") => batch::<u16>,
        _ => batch::<f32>,
    };
    let (shape, starts) = numbers[2..].split_at(3);
    if numbers[0] == 0 {
        let mut results = Vec::new();
        read(&array, shape, starts, &mut |cells| results.extend_from_slice(cells))?;
        fs::write(file, results)?;
        return Ok(Duration::ZERO);
    }
    let mut shortest = Duration::MAX;
    for _ in 0..numbers[0] {
        let start = Instant::now();
        read(&array, shape, starts, &mut |cells| _ = black_box(cells))?;
        shortest = shortest.min(start.elapsed());
    }
    Ok(shortest)
}

fn each<T: Element>(
    array: &Array,
    shape: &[i64],
    starts: &[i64],
    take: &mut dyn FnMut(&[u8]),
) -> Result<()> {
    for start in starts.chunks(3) {
        let cells = array.slice(start, shape, None)?.read::<T>()?;
        take(bytemuck::cast_slice(cells.as_slice().ok_or("the cells are not in C order")?));
    }
    Ok(())
}

fn batch<T: Element>(
    array: &Array,
    shape: &[i64],
    starts: &[i64],
    take: &mut dyn FnMut(&[u8]),
) -> Result<()> {
    let size = shape.iter().product::<i64>() as usize * size_of::<T>();
    let boxes = starts.chunks(3).map(|start| array.transform().slice(start, shape, None));
    let boxes = boxes.collect::<zarrplan::Result<Vec<_>>>()?;
    let targets: Vec<_> =
        (0..).zip(&boxes).map(|(i, cells)| Target::new(cells).at(i * size)).collect();
    let mut cells = vec![0; boxes.len() * size];
    array.read_targets(Some(T::DATA_TYPE), &targets, &mut cells)?;
    take(&cells);
    Ok(())
}
