"""The Store for s3://."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, BinaryIO

from apache_beam.io.aws.clients.s3.boto3_client import Client
from apache_beam.options.pipeline_options import PipelineOptions
from botocore.exceptions import ClientError

from .object_stores import Object, http_status, split

_DELETES_AT_ONCE = 1000
# The object is gone, is being written by another, or is another.
_CONDITION_FAILED = (404, 409, 412)
_NOT_IMPLEMENTED = 501


class S3:
    def __init__(self, options: PipelineOptions) -> None:
        self._client: Any = Client(options).client

    def status(self, path: str) -> Object:
        found = self._client.head_object(**_named(path))
        return _object(path, found["ContentLength"], found)

    def list(self, prefix: str, recursive: bool) -> Iterator[Object]:
        bucket, key = split(prefix)
        pages = self._client.get_paginator("list_objects_v2").paginate(
            Bucket=bucket, Prefix=key, **({} if recursive else {"Delimiter": "/"})
        )
        for page in pages:
            for found in page.get("Contents", []):
                yield _object(f"s3://{bucket}/{found['Key']}", found["Size"], found)

    def read(self, path: str, start: int = 0, stop: int | None = None) -> bytes:
        part = {} if stop is None else {"Range": f"bytes={start}-{stop - 1}"}
        body = self._client.get_object(**_named(path), **part)["Body"]
        try:
            return body.read()
        except Exception:
            # The client repeats a request that fails, but not one whose body breaks off.
            return self._client.get_object(**_named(path), **part)["Body"].read()

    def upload(self, path: str, file: BinaryIO, scratch: str) -> None:
        self._client.upload_fileobj(file, *split(path))

    def delete(self, paths: Sequence[str]) -> None:
        for start in range(0, len(paths), _DELETES_AT_ONCE):
            keys = [{"Key": split(path)[1]} for path in paths[start : start + _DELETES_AT_ONCE]]
            answer = self._client.delete_objects(
                Bucket=split(paths[0])[0], Delete={"Objects": keys, "Quiet": True}
            )
            for error in answer.get("Errors", []):
                raise OSError(f"{error['Key']}: {error['Message']}")

    def replace(self, path: str, old: Object | None, data: bytes | None) -> bool:
        def write(**condition: str) -> None:
            if data is None:
                self._client.delete_object(**_named(path), **condition)
            else:
                self._client.put_object(**_named(path), Body=data, **condition)

        try:
            write(**{"IfMatch": old.generation} if old else {"IfNoneMatch": "*"})
        except ClientError as error:
            if http_status(error) in _CONDITION_FAILED:
                return False
            if http_status(error) != _NOT_IMPLEMENTED:
                raise
            write()
        return True


def _named(path: str) -> dict[str, str]:
    bucket, key = split(path)
    return {"Bucket": bucket, "Key": key}


def _object(path: str, size: int, fields: Mapping[str, Any]) -> Object:
    return Object(path, size, fields["LastModified"].timestamp(), fields["ETag"], fields["ETag"])
