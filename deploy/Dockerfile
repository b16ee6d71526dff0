# The workers' image, and a small one for the Flex Template. From the root of a clone:
#   docker build --platform linux/amd64 --file deploy/Dockerfile --build-arg DEVICE=gpu --tag IMAGE .
#   docker build --platform linux/amd64 --file deploy/Dockerfile --target launcher --tag IMAGE .
FROM python:3.11-bookworm AS package

ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1
WORKDIR /opt/pronoun-repair

# The usual build of torch brings CUDA 13 with it. The host supplies only the driver, 580 or later.
ARG DEVICE=cpu
COPY constraints.txt .
RUN case "$DEVICE" in \
      cpu) pip install -c constraints.txt --no-deps --index-url https://download.pytorch.org/whl/cpu torch ;; \
      gpu) pip install -c constraints.txt torch ;; \
      *) echo "DEVICE must be cpu or gpu." >&2; exit 2 ;; \
    esac

COPY . .
RUN pip install -c constraints.txt ".[aws,gcp]" && rm -rf build
ENV XDG_CACHE_HOME=/opt/models HF_HOME=/opt/models/huggingface

# A launch has 12 minutes, which include pulling this. It loads no model: an encoder is known by
# its revision, and the spaCy model is here only for its checksum.
FROM package AS launcher

RUN pronoun-repair fetch --no-encoders
COPY --from=gcr.io/dataflow-templates-base/python311-template-launcher-base:latest \
  /opt/google/dataflow/python_template_launcher /opt/google/dataflow/python_template_launcher
ENV FLEX_TEMPLATE_PYTHON_PY_FILE=/opt/pronoun-repair/deploy/dataflow/launcher.py
ENTRYPOINT ["/opt/google/dataflow/python_template_launcher"]

FROM package AS worker

ARG MODEL=default
RUN pronoun-repair fetch --model "$MODEL"
ENV HF_HUB_OFFLINE=1
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64 NVIDIA_DRIVER_CAPABILITIES=compute,utility
# Dataflow starts a process for each core, and each would start a thread for each core.
ENV OMP_NUM_THREADS=1 RAYON_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

COPY --from=apache/beam_python3.11_sdk:2.78.0 /opt/apache/beam /opt/apache/beam
ENV RUN_PYTHON_SDK_IN_DEFAULT_ENVIRONMENT=1
ENTRYPOINT ["/opt/apache/beam/boot"]
