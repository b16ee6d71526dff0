"""A nightly repair on Dataflow, for Airflow 3.

The launcher runs in a pod of the project's image, so Airflow itself needs nothing of ours. It
waits for the job, and fails the task unless every file succeeded. A retry does only what is left.
"""

from datetime import UTC, datetime, timedelta

from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
from airflow.sdk import DAG

IMAGE = "my-registry/pronoun-repair:cpu"

with DAG(
    dag_id="pronoun_repair",
    schedule="0 2 * * *",
    start_date=datetime(2026, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
) as dag:
    KubernetesPodOperator(
        task_id="repair",
        image=IMAGE,
        cmds=["pronoun-repair"],
        arguments=[
            "run",
            "gs://my-bucket/corpus",
            "--output=gs://my-bucket/repaired",
            "--runner=DataflowRunner",
            "--project=my-project",
            "--region=us-central1",
            # Dataflow refuses a second active job of one name, even if the first lost its pod.
            "--job_name=pronoun-repair",
            "--temp_location=gs://my-bucket/temp",
            f"--sdk_container_image={IMAGE}",
            "--sdk_location=container",
            "--machine_type=n2-highmem-4",
            "--max_num_workers=20",
            "--disk_size_gb=50",
        ],
        service_account_name="pronoun-repair",
        startup_timeout_seconds=900,
        retries=2,
        retry_delay=timedelta(minutes=10),
    )
