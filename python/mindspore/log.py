"""The logger that programs share with the framework. `GLOG_v` sets its level, from 0 to 4."""

import logging
import os

_LEVELS = {"0": "DEBUG", "1": "INFO", "2": "WARNING", "3": "ERROR", "4": "CRITICAL"}

_handler = logging.StreamHandler()
_handler.setFormatter(logging.Formatter("[%(levelname)s] %(filename)s:%(lineno)d: %(message)s"))
_logger = logging.getLogger("mindspore")
_logger.addHandler(_handler)
_logger.setLevel(_LEVELS.get(os.environ.get("GLOG_v", ""), "WARNING"))  # noqa: SIM112
_logger.propagate = False

debug = _logger.debug
info = _logger.info
warning = _logger.warning
error = _logger.error
critical = _logger.critical
