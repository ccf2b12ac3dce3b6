"""The protobuf messages of a checkpoint. They are built at import, without protoc."""

from typing import Any

from google.protobuf import descriptor_pb2, message_factory, text_format

_SCHEMA = """
name: "checkpoint.proto"
message_type {
  name: "Checkpoint"
  field { number: 1 name: "value" label: LABEL_REPEATED type: TYPE_MESSAGE type_name: ".Value" }
}
message_type {
  name: "Value"
  field { number: 1 name: "tag" label: LABEL_REQUIRED type: TYPE_STRING }
  field { number: 2 name: "tensor" label: LABEL_OPTIONAL type: TYPE_MESSAGE type_name: ".Tensor" }
  field { number: 3 name: "maptensor" label: LABEL_OPTIONAL type: TYPE_BYTES }  # Left unparsed.
}
message_type {
  name: "Tensor"
  field { number: 1 name: "dims" label: LABEL_REPEATED type: TYPE_INT64 }
  field { number: 2 name: "tensor_type" label: LABEL_REQUIRED type: TYPE_STRING }
  field { number: 3 name: "tensor_content" label: LABEL_REQUIRED type: TYPE_BYTES }
}
"""

_CLASSES = message_factory.GetMessages(
    [text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto())]
)
Checkpoint: Any = _CLASSES["Checkpoint"]
Value: Any = _CLASSES["Value"]
