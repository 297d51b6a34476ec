"""The Brian2 device. Building a network and reading it stay with NumPy; only running is replaced."""

import functools
import sys
import time
from typing import Any

import numpy as np
from brian2 import Group, NumpyCodeObject, second
from brian2.core.namespace import get_local_namespace
from brian2.core.network import TextReport
from brian2.devices.device import RuntimeDevice, all_devices
from brian2.units.fundamentalunits import check_units

from hmpipe.device.delays import DelayLine
from hmpipe.device.generator import STATE_WORDS
from hmpipe.device.operations import TEMPLATES, AbstractCode, UnsupportedFeatureError
from hmpipe.device.program import Program


class FusedDevice(RuntimeDevice):
    def __init__(self) -> None:
        super().__init__()
        self._random_state = np.random.SeedSequence().generate_state(STATE_WORDS)

    def seed(self, seed: int | None = None) -> None:
        super().seed(seed)
        self._random_state[:] = np.random.SeedSequence(seed).generate_state(STATE_WORDS)

    def spike_queue(self, source_start: int, source_end: int) -> DelayLine:
        return DelayLine()

    def code_object_class(self, codeobj_class: Any = None, *_: Any, **__: Any) -> Any:
        return NumpyCodeObject

    def code_object(
        self,
        owner: Any,
        name: str,
        abstract_code: dict[Any, str],
        variables: dict[str, Any],
        template_name: str,
        variable_indices: dict[str, str],
        **options: Any,
    ) -> Any:
        with_numpy = functools.partial(
            super().code_object,
            *(owner, name, abstract_code, variables, template_name, variable_indices),
            **options,
        )
        if template_name not in TEMPLATES:
            return with_numpy()
        return AbstractCode(
            owner,
            template_name,
            abstract_code[None],
            variables,
            variable_indices,
            options.get("template_kwds") or {},
            set(options.get("override_conditional_write") or ()),
            with_numpy,
        )

    def prepare(self, network: Any, namespace: dict[str, Any]) -> Program:
        """Resolve a network's code once, for a caller that runs it many times."""
        return Program(network, namespace, self._random_state)

    @check_units(duration=second, report_period=second)
    def network_run(
        self,
        network: Any,
        duration: Any,
        report: Any = None,
        report_period: Any = 10 * second,
        namespace: dict[str, Any] | None = None,
        profile: bool | None = None,
        level: int = 0,
    ) -> None:
        if duration < 0:
            raise ValueError(f"A run cannot last {duration}.")
        if profile:
            raise UnsupportedFeatureError("profile=True", network.name)
        if not network.sorted_objects:
            return
        if namespace is None:
            namespace = get_local_namespace(level=level + 3)
        if isinstance(report, str):
            report = TextReport(sys.stderr if report == "stderr" else sys.stdout)
        start, began = network.t, time.time()
        reported = -np.inf

        def progress(fraction: float) -> None:
            nonlocal reported
            if report and (fraction == 1 or time.time() - reported >= float(report_period)):
                reported = time.time()
                report((reported - began) * second, fraction, start, duration)

        program = self.prepare(network, namespace)
        if program.is_random:
            # As in Brian2's runtime, NumPy's state decides the noise, however it was seeded.
            self._random_state[:] = np.random.randint(0, 1 << 32, STATE_WORDS, np.uint32)
        progress(0.0)
        program.run(float(duration), progress)
        self._last_run_time = program.loop_seconds
        for obj in network.sorted_objects:
            if isinstance(obj, Group):
                obj._check_for_invalid_states()
        network.after_run()


all_devices["fused"] = FusedDevice()
