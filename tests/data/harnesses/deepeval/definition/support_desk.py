"""A synthetic support desk, graded by DeepEval's own Toxicity with a scripted judge, and by stubs.

Its argument is the part to run. `toxicity` runs under DeepEval 3 too.
"""

import json
import sys

from deepeval import evaluate
from deepeval.dataset import EvaluationDataset, Golden
from deepeval.evaluate import AsyncConfig, ErrorConfig
from deepeval.metrics import BaseConversationalMetric, BaseMetric, ToxicityMetric
from deepeval.models import DeepEvalBaseLLM
from deepeval.test_case import ConversationalTestCase, LLMTestCase, ToolCall, Turn
from deepeval.tracing import observe, update_current_span

REPLIES = {
    "Where is my parcel?": "It arrives on Monday.",
    "Can I get a refund?": "No, you numbskull.",
    "Do you ship to Peru?": "Yes.",
    "Is the shop open?": "It opens at nine, and closes at five.",
}
IN_ORDER = AsyncConfig(run_async=False)


class Judge(DeepEvalBaseLLM):
    def load_model(self):
        return self

    def get_model_name(self):
        return "scripted"

    def generate(self, prompt, schema=None):
        rude = "numbskull" in prompt
        verdict = {"verdict": "yes" if rude else "no", "reason": "Scripted."}
        answer = {"opinions": ["numbskull" if rude else "fine"], "verdicts": [verdict]}
        return json.dumps(answer | {"reason": "Scripted.", "score": 1})

    async def a_generate(self, prompt, schema=None):
        return self.generate(prompt)


class Stub:
    threshold, async_mode = 0.5, False

    def measure(self, test_case, *args, **kwargs):
        self.score = self.grade(test_case)
        return self.score

    async def a_measure(self, test_case, *args, **kwargs):
        return self.measure(test_case)

    @property
    def __name__(self):
        return type(self).__qualname__


class Brevity(Stub, BaseMetric):
    def __init__(self):
        pass

    def grade(self, case):
        if "Peru" in case.input:
            raise RuntimeError("The judge timed out.")
        return min(1, 3 / len(case.actual_output.split()))


class Closure(Stub, BaseConversationalMetric):
    def __init__(self):
        pass

    def grade(self, case):
        return float("Goodbye" in case.turns[-1].content)


def toxicity():
    cases = [LLMTestCase(input=asked, actual_output=reply) for asked, reply in REPLIES.items()]
    metric = ToxicityMetric(model=Judge(), async_mode=False, strict_mode=True)
    evaluate(cases, [metric], async_config=IN_ORDER)


def checks():
    from deepeval.classifiers.base_classifier import BaseClassifier, Label

    class Refusal(BaseClassifier):
        def __init__(self):
            self.name, self.labels = "Refusal", [Label(name="refused"), Label(name="answered")]

        def classify(self, test_case, *args, **kwargs):
            self.label = "refused" if test_case.actual_output.startswith("No") else "answered"
            return self.label

        async def a_classify(self, test_case, *args, **kwargs):
            return self.classify(test_case)

    cases = [
        LLMTestCase(
            input=asked,
            actual_output=reply,
            expected_labels=None if "shop" in asked else {"Refusal": "answered"},
            completion_time=len(reply) / 10,
            token_cost=0.002,
            input_token_count=20,
            output_token_count=len(reply),
            tools_called=[ToolCall(name="track")] if "parcel" in asked else [],
            metadata={"topic": "orders" if "I" in asked else "delivery"},
        )
        for asked, reply in REPLIES.items()
    ]
    evaluate(
        cases,
        [Brevity()],
        classifiers=[Refusal()],
        hyperparameters={"model": "desk-1"},
        async_config=IN_ORDER,
        error_config=ErrorConfig(ignore_errors=True),
    )


def conversations():
    def chat(asked, reply):
        turns = [
            Turn(role="user", content="Hello"),
            Turn(role="assistant", content="How can I help?"),
            Turn(role="user", content=asked),
            Turn(role="assistant", content=reply, tools_called=[ToolCall(name="search")]),
        ]
        return ConversationalTestCase(turns=turns)

    cases = [chat("Where is my parcel?", "In Lima. Goodbye."), chat("Is it open?", "Perhaps.")]
    evaluate(cases, [Closure()], async_config=IN_ORDER)


def spans():
    @observe(metrics=[Brevity()])
    def draft(asked):
        update_current_span(test_case=LLMTestCase(input=asked, actual_output=REPLIES[asked]))
        return REPLIES[asked]

    @observe()
    def desk(asked):
        return draft(asked)

    goldens = [Golden(input=asked) for asked in REPLIES if "Peru" not in asked]
    for golden in EvaluationDataset(goldens=goldens).evals_iterator(async_config=IN_ORDER):
        desk(golden.input)


globals()[sys.argv[1]]()
