"""Other runtimes for a SigLIP image tower, each set up as its makers advise for throughput."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
import transformers
from PIL import Image, ImageOps

from clipcore.runtime.pipeline import usable_cores


class Transformers:
    """With its defaults, which decode on one thread."""

    def __init__(self, folder, device):
        self.model = transformers.SiglipModel.from_pretrained(folder).to(device)
        self.processor = transformers.SiglipImageProcessor.from_pretrained(folder)
        self.device, self.batch = device, 8 if device == "cpu" else 64

    @torch.inference_mode()
    def tower(self, images):
        parts = torch.as_tensor(images).split(self.batch)
        outputs = (self.model.get_image_features(part.to(self.device)) for part in parts)
        return np.concatenate([output.pooler_output.cpu() for output in outputs])

    def files(self, files):
        for start in range(0, len(files), self.batch):
            images = [Image.open(file).convert("RGB") for file in files[start : start + self.batch]]
            self.tower(self.processor(images, return_tensors="pt").pixel_values)

    @torch.inference_mode()
    def prompts(self, tokens):
        outputs = (self.model.get_text_features(part.to(self.device)) for part in tokens.split(64))
        return np.concatenate([output.pooler_output.cpu() for output in outputs])

    def export(self, file):
        class Tower(torch.nn.Module):
            def forward(self, images):
                return self.vision(images).pooler_output

        tower = Tower()
        tower.vision = self.model.vision_model
        torch.onnx.export(tower.eval(), (torch.zeros(1, 3, 224, 224),), file, dynamo=False)


class FedByThreads:
    def files(self, files):
        with ThreadPoolExecutor(usable_cores()) as threads:
            self.tower(threads.map(_decoded, files))


class OpenVino(FedByThreads):
    """In throughput mode, and in bf16 where the CPU has it."""

    def __init__(self, file):
        sys.modules["openvino_telemetry"] = None  # It would report the run to Intel.
        import openvino

        model = openvino.Core().compile_model(file, "CPU", {"PERFORMANCE_HINT": "THROUGHPUT"})
        self.queue = openvino.AsyncInferQueue(model)

    def tower(self, images):
        vectors = {}
        self.queue.set_callback(
            lambda request, row: vectors.update({row: request.get_output_tensor().data[0].copy()})
        )
        for row, image in enumerate(images):
            self.queue.start_async([image[None]], row)
        self.queue.wait_all()
        return np.array([vectors[row] for row in sorted(vectors)])


class OnnxRuntime(FedByThreads):
    """In float32, as rclip and Immich run it. It does not spin while the decoders work."""

    def __init__(self, file):
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.session = onnxruntime.InferenceSession(file, options)

    def tower(self, images):
        name = self.session.get_inputs()[0].name
        return np.concatenate([self.session.run(None, {name: image[None]})[0] for image in images])


def scaled(pixels):
    """(..., size, size, 3) bytes -> (..., 3, size, size) from -1 to 1."""
    return np.ascontiguousarray(np.moveaxis(pixels, -1, -3), np.float32) / 127.5 - 1


def _decoded(file):
    image = Image.open(file)
    ImageOps.exif_transpose(image, in_place=True)
    image = image if image.mode == "RGB" else image.convert("RGB")
    return scaled(np.asarray(image.resize((224, 224), Image.Resampling.BILINEAR)))
