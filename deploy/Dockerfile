# One image is the launcher, the worker and the Flex Template. From the root of a clone:
#   docker build --file deploy/Dockerfile --build-arg DEVICE=gpu --tag IMAGE .
FROM python:3.11-bookworm

ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1
WORKDIR /opt/pronoun-repair

# The usual build of torch brings CUDA with it. The host supplies only the driver.
ARG DEVICE=cpu
COPY constraints.txt .
RUN case "$DEVICE" in \
      cpu) pip install -c constraints.txt --no-deps --index-url https://download.pytorch.org/whl/cpu torch ;; \
      gpu) pip install -c constraints.txt torch ;; \
      *) echo "DEVICE must be cpu or gpu." >&2; exit 2 ;; \
    esac
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64 NVIDIA_DRIVER_CAPABILITIES=compute,utility

COPY . .
RUN pip install -c constraints.txt ".[aws,gcp]" && rm -rf build

ARG MODEL=default
ENV XDG_CACHE_HOME=/opt/models HF_HOME=/opt/models/huggingface
RUN pronoun-repair fetch --model "$MODEL"
ENV HF_HUB_OFFLINE=1

COPY --from=apache/beam_python3.11_sdk:2.78.0 /opt/apache/beam /opt/apache/beam
COPY --from=gcr.io/dataflow-templates-base/python311-template-launcher-base:latest \
  /opt/google/dataflow/python_template_launcher /opt/google/dataflow/python_template_launcher
ENV RUN_PYTHON_SDK_IN_DEFAULT_ENVIRONMENT=1 \
  FLEX_TEMPLATE_PYTHON_PY_FILE=/opt/pronoun-repair/deploy/dataflow/launcher.py
ENTRYPOINT ["/opt/apache/beam/boot"]
