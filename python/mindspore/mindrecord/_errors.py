"""The exceptions for wrong arguments. A file that cannot be read raises RuntimeError."""


class MindRecordException(Exception): ...  # noqa: N818


class ParamValueError(MindRecordException, ValueError): ...


class ParamTypeError(MindRecordException, TypeError): ...


class MRMInvalidSchemaError(MindRecordException, ValueError): ...


class MRMDefineIndexError(MindRecordException, ValueError): ...


class MRMGetMetaError(MindRecordException, RuntimeError): ...


class MRMInvalidHeaderSizeError(MindRecordException, ValueError): ...


class MRMInvalidPageSizeError(MindRecordException, ValueError): ...
