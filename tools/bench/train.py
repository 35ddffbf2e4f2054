"""The same training steps in PyTorch with peft. Prints the example's length and each step's seconds."""

import json
import sys
import time
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from peft import LoraConfig, get_peft_model
from PIL import Image
from reference import temp_memory
from smolvlm_inputs import image_slots, video_pixels, video_prompt
from transformers import AutoTokenizer, SmolVLMForConditionalGeneration, SmolVLMImageProcessor


def main() -> None:
    job = json.loads(sys.argv[1])
    frames, top_k, dtype = job["frames"], job["topK"], getattr(torch, job["dtype"])
    base = SmolVLMForConditionalGeneration.from_pretrained(job["model"], torch_dtype=dtype)
    tokenizer = AutoTokenizer.from_pretrained(job["model"])
    template = Path(hf_hub_download(job["model"], "chat_template.json")).read_text()
    tokenizer.chat_template = json.loads(template)["chat_template"]
    processor = SmolVLMImageProcessor.from_pretrained(job["model"])
    pixels = video_pixels(processor, [Image.open(job["image"])], 512)[0].to(dtype)
    tower, embed = base.model.vision_model, base.get_input_embeddings()
    # A frozen tower's features are held in memory, where ours are read from the cache at every step.
    features = None if job["tower"] else tower(pixels).last_hidden_state.repeat(frames, 1, 1)

    parts = "(text|vision)_model" if job["tower"] else "text_model"
    layers = rf".*{parts}.*\.layers\.\d+\.\w+\.(\w+_proj|fc\d)"
    model = get_peft_model(base, LoraConfig(r=job["rank"], target_modules=layers))
    base.model.connector.requires_grad_(True)
    separators = [embed.weight[tokenizer.encode("\n")[0]].clone().requires_grad_() for _ in range(2)]
    trained = [*(parameter for parameter in model.parameters() if parameter.requires_grad), *separators]
    optimizer = torch.optim.AdamW(trained, lr=1e-4, fused=True)

    question = torch.tensor(tokenizer.encode(job["question"]))
    targets = torch.tensor(tokenizer.encode(" " + job["reference"] + "<end_of_utterance>"))
    seconds = []
    torch.set_grad_enabled(True)
    for _ in range(job["steps"]):
        start = time.perf_counter()
        seen = tower(pixels.repeat(frames, 1, 1, 1)).last_hidden_state if features is None else features
        visual = base.model.connector(seen).view(frames, 8, 8, -1)
        memory, selected, _ = temp_memory(visual, embed(question), *separators, top_k)
        prompt = video_prompt(tokenizer, selected, frames, 72, job["question"], "\n" + image_slots(2 * frames - 1))[0]
        ids = torch.cat([prompt, targets[:-1]])
        embeddings = embed(ids).masked_scatter((ids == base.config.image_token_id)[:, None], memory)
        hidden = base.model.text_model(inputs_embeds=embeddings[None], use_cache=False).last_hidden_state
        torch.nn.functional.cross_entropy(base.lm_head(hidden[0, -len(targets) :]).float(), targets).backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        seconds.append(time.perf_counter() - start)
    print(json.dumps({"tokens": len(ids) + 1, "seconds": seconds}))


if __name__ == "__main__":
    main()
