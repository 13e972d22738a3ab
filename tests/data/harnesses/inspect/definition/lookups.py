"""Three synthetic questions to a scripted agent, which uses a tool twice, once and not at all."""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, execute_tools, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import solver
from inspect_ai.tool import tool

# Long enough for the chunked layout to store it as an attachment.
POLICY = (
    "Check the stock of every product that the customer names before you answer, "
    "and never promise a delivery date."
)
STOCK = {"tea": 4, "jam": 0}
ASKED = {"tea and jam": "4, 0", "tea": "5", "nothing": "none"}


@tool
def stock():
    async def execute(product: str):
        """Count a product.

        Args:
            product: Its name.
        """
        return STOCK[product]

    return execute


@solver
def scripted():
    async def solve(state, generate):
        products = [word for word in state.sample_id.split() if word in STOCK]
        outputs = [ModelOutput.for_tool_call("model", "stock", {"product": p}) for p in products]
        answer = ", ".join(str(STOCK[product]) for product in products) or "none"
        outputs.append(ModelOutput.from_content("model", answer))
        for output in outputs:
            output.usage = ModelUsage(input_tokens=9, output_tokens=3, total_tokens=12)
        model = get_model("mockllm/model", custom_outputs=outputs, memoize=False)
        for _ in outputs:
            state.output = await model.generate(state.messages, tools=[stock()])
            state.messages.append(state.output.message)
            state.messages += (await execute_tools(state.messages, [stock()])).messages
        return state

    return solve


@task
def lookups():
    samples = [
        Sample(id=asked, input=f"{POLICY} Do you have {asked}?", target=target)
        for asked, target in ASKED.items()
    ]
    return Task(dataset=samples, solver=scripted(), scorer=includes())
