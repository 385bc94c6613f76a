"""Put the sentence model in Hugging Face's cache, where the tests of --semantic look for it."""

from huggingface_hub import hf_hub_download

if __name__ == "__main__":
    try:
        for name in ("vocab.txt", "onnx/model.onnx"):
            hf_hub_download("Xenova/all-MiniLM-L6-v2", name)
    except Exception as error:
        print(f"The tests that need the sentence model will be skipped: {error}")
