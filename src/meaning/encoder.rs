//! Runs a BERT model on the CPU, to turn a text into vectors.

use super::files::{self, CONFIG, Pooling, TOKENIZER, WEIGHTS, damaged, unsupported};
use super::vector::Vector;
use crate::error::Result;
use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config};
use std::collections::HashMap;
use std::path::Path;
use tokenizers::{Encoding, Tokenizer, TruncationDirection};

/// Small models are trained on passages of 128 tokens, two of which mark the ends.
const PASSAGE_TOKENS: usize = 126;
/// A passage repeats the end of the one before, so that a sentence at the cut is whole in one.
const OVERLAP_TOKENS: usize = 16;
/// No more of a text is tokenized than this for each passage.
const MOST_BYTES_PER_PASSAGE: usize = 1_000;
/// The tensor with a row for each token of the vocabulary. It is the largest by far.
const VOCABULARY: &str = "embeddings.word_embeddings.weight";

/// A model takes what it does not know apart, into single characters or tokens shorter than this.
const MIN_BYTES_OF_KNOWN_TOKEN: usize = 3;
/// It can read a passage if at least this share of it is in tokens that it knows.
const MIN_KNOWN_SHARE: f32 = 0.3;
const UNKNOWN_TOKENS: [&str; 2] = ["[UNK]", "<unk>"];

pub struct Encoder {
    tokenizer: Tokenizer,
    config: Config,
    pooling: Pooling,
    /// All but the vocabulary, of which each passage reads only its own rows from `file`.
    weights: HashMap<String, Tensor>,
    file: MmapedSafetensors,
}

impl Encoder {
    pub fn load(folder: &Path) -> Result<Encoder> {
        let config: Config =
            files::read_json(folder, CONFIG)?.ok_or_else(|| files::lacks(CONFIG))?;
        if config.num_attention_heads == 0 {
            return Err(damaged(format!("{CONFIG}: it has no attention heads")));
        }
        // SAFETY: the file is our own copy, which we replace but never write to.
        let file = unsafe { MmapedSafetensors::new(folder.join(WEIGHTS)) }
            .map_err(|_| damaged(format!("{WEIGHTS} is cut short, or is not in that format")))?;
        if file.get(VOCABULARY).is_err() {
            return Err(unsupported("it is not made for embedding sentences"));
        }
        Ok(Encoder {
            tokenizer: load_tokenizer(folder)
                .map_err(|error| damaged(format!("{TOKENIZER}: {error}")))?,
            config,
            pooling: files::pooling(folder)?,
            weights: load_weights(&file).map_err(damaged)?,
            file,
        })
    }

    /// A vector for each of the first passages of `text` that the model can read.
    pub fn embed(&self, text: &str, most_passages: usize) -> Result<Vec<Vector>> {
        let text = &text[..text.floor_char_boundary(most_passages * MOST_BYTES_PER_PASSAGE)];
        let first = self.passages_of(text).map_err(damaged)?;
        let passages = std::iter::once(&first).chain(first.get_overflowing());
        let mut vectors = Vec::new();
        for passage in passages.take(most_passages) {
            if is_readable(text, passage) {
                let numbers = self.run(passage.get_ids()).map_err(damaged)?;
                let vector = Vector::new(numbers);
                vectors.push(vector.ok_or_else(|| damaged("its results are not numbers"))?);
            }
        }
        Ok(vectors)
    }

    /// The first passage, which holds the others as its overflow. The tokenizer's own truncation
    /// would not do, since it stops reading after the first.
    fn passages_of(&self, text: &str) -> tokenizers::Result<Encoding> {
        let mut tokens = self.tokenizer.encode(text, false)?;
        tokens.truncate(PASSAGE_TOKENS, OVERLAP_TOKENS, TruncationDirection::Right);
        self.tokenizer.post_process(tokens, None, true)
    }

    /// The model is given a vocabulary of just these tokens, so that the rest is never loaded.
    fn run(&self, tokens: &[u32]) -> candle_core::Result<Vec<f32>> {
        let mut weights = self.weights.clone();
        weights.insert(VOCABULARY.to_owned(), self.rows_of(tokens)?);
        let config = Config {
            vocab_size: tokens.len(),
            ..self.config.clone()
        };
        let weights = VarBuilder::from_tensors(weights, DType::F32, &Device::Cpu);
        let model = BertModel::load(weights, &config)?;

        let rows = Tensor::arange(0, tokens.len() as u32, &Device::Cpu)?.unsqueeze(0)?;
        let of_tokens = model.forward(&rows, &rows.zeros_like()?, None)?.get(0)?;
        let pooled = match self.pooling {
            Pooling::Mean => of_tokens.mean(0)?,
            Pooling::FirstToken => of_tokens.get(0)?,
        };
        let length = pooled.sqr()?.sum_all()?.sqrt()?;
        pooled.broadcast_div(&length)?.to_vec1()
    }

    fn rows_of(&self, tokens: &[u32]) -> candle_core::Result<Tensor> {
        let table = self.file.get(VOCABULARY)?;
        let number_type = DType::try_from(table.dtype())?;
        let &[_, width] = table.shape() else {
            candle_core::bail!("its vocabulary is not a table");
        };
        let row_bytes = width * number_type.size_in_bytes();
        let mut bytes = Vec::new();
        for &token in tokens {
            let start = token as usize * row_bytes;
            let Some(row) = table.data().get(start..start + row_bytes) else {
                candle_core::bail!("{TOKENIZER} is that of another model");
            };
            bytes.extend_from_slice(row);
        }
        Tensor::from_raw_buffer(&bytes, number_type, &[tokens.len(), width], &Device::Cpu)
    }
}

fn load_tokenizer(folder: &Path) -> tokenizers::Result<Tokenizer> {
    let mut tokenizer = Tokenizer::from_file(folder.join(TOKENIZER))?;
    tokenizer.with_padding(None);
    tokenizer.with_truncation(None)?;
    Ok(tokenizer)
}

fn load_weights(file: &MmapedSafetensors) -> candle_core::Result<HashMap<String, Tensor>> {
    let mut weights = HashMap::new();
    for (name, _) in file.tensors() {
        if name != VOCABULARY {
            let tensor = file.load(&name, &Device::Cpu)?.to_dtype(DType::F32)?;
            weights.insert(name, tensor);
        }
    }
    Ok(weights)
}

/// To a model, all text in a script that it does not know means the same, and so does all nonsense.
fn is_readable(text: &str, passage: &Encoding) -> bool {
    let mut all_bytes = 0;
    let mut known_bytes = 0;
    for (token, &(start, end)) in passage.get_tokens().iter().zip(passage.get_offsets()) {
        let part = text.get(start..end).map_or("", str::trim);
        all_bytes += part.len();
        let is_whole = part.len() >= MIN_BYTES_OF_KNOWN_TOKEN && part.chars().count() > 1;
        if is_whole && !UNKNOWN_TOKENS.contains(&token.as_str()) {
            known_bytes += part.len();
        }
    }
    known_bytes > 0 && known_bytes as f32 >= MIN_KNOWN_SHARE * all_bytes as f32
}
