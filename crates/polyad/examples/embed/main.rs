//! Embeds sentences with all-MiniLM-L6-v2, and prints how alike they are.

use std::{fs, path::PathBuf, time::Instant};

use clap::Parser;
use polyad::{Graph, Result, keep, prelude::*};

/// Embeds sentences with all-MiniLM-L6-v2, and prints how alike they are.
#[derive(Parser)]
struct Options {
    /// The file onnx/model.onnx of Xenova/all-MiniLM-L6-v2 on Hugging Face
    model: PathBuf,
    /// A text file with a line of token ids for each sentence; what follows a # is its label
    /// [default: four short sentences]
    sentences: Option<PathBuf>,
    /// A file to save the embeddings in, such as embeddings.npy
    #[arg(short, long)]
    output: Option<PathBuf>,
}

struct Sentence<'a> {
    tokens: Vec<i64>,
    label: &'a str,
}

fn parse(line: &str) -> Result<Sentence<'_>, String> {
    let (ids, label) = line.split_once('#').unwrap_or((line, line));
    let id = |word: &str| match word.parse::<u32>() {
        Ok(id) => Ok(id.into()),
        Err(_) => Err(format!("{word:?} is not a token id")),
    };
    let tokens = ids.split_whitespace().map(id).collect::<Result<_, _>>()?;
    Ok(Sentence { tokens, label: label.trim() })
}

/// A unit vector for each sentence: the direction of the mean of its tokens' vectors.
fn embed(model: &Graph, sentences: &[Sentence]) -> Result<Array> {
    let longest = sentences.iter().map(|sentence| sentence.tokens.len()).max().unwrap_or(0);
    let zeros = Array::zeros(&[sentences.len(), longest], DType::I64)?;
    let (mut ids, mut mask) = (zeros.clone(), zeros.clone());
    for (row, Sentence { tokens, .. }) in sentences.iter().enumerate() {
        ids.slice_mut(s![row, ..tokens.len()])?.assign(Array::from(tokens.clone()))?;
        mask.slice_mut(s![row, ..tokens.len()])?.assign(1)?;
    }
    let feeds = [("input_ids", &ids), ("attention_mask", &mask), ("token_type_ids", &zeros)];
    let outputs = model.run(feeds)?;
    let sums = mask.expand_dims(-1)?.select(outputs.array("last_hidden_state")?, 0)?.sum(1)?;
    sums.divide(sums.square()?.sum(keep(-1))?.sqrt()?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Options { model, sentences, output } = Options::parse();
    let text = sentences.map_or(Ok(include_str!("sentences.txt").into()), fs::read_to_string)?;
    let mut sentences = text.lines().map(parse).collect::<Result<Vec<_>, _>>()?;
    sentences.retain(|sentence| !sentence.tokens.is_empty());
    if sentences.is_empty() {
        return Err("need a line of token ids for each sentence; there is none".into());
    }

    let model = Graph::load(model)?;
    let start = Instant::now();
    let embeddings = embed(&model, &sentences)?;
    println!("{} sentences, {:.1?}", sentences.len(), start.elapsed());
    let cosines = embeddings.matmul(&embeddings.t())?;
    for (row, sentence) in cosines.unstack(0)?.iter().zip(&sentences) {
        let cells = row.to_vec::<f32>()?.into_iter().map(|cosine| format!("{cosine:6.2}"));
        println!("{}  {}", String::from_iter(cells), sentence.label);
    }
    output.map_or(Ok(()), |path| Ok(polyad::save(path, embeddings)?))
}
