"""The simulations are made up, and tau2-bench's classes save them in both of its layouts."""

from pathlib import Path

from tau2.data_model.simulation import Results, SimulationRun

CALL = {"id": "1", "name": "cancel", "arguments": {"order": 7}}
MESSAGES = [
    {"role": "assistant", "content": "How can I help?"},
    {"role": "user", "content": "Cancel order 7."},
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "id": "1", "content": "No such order", "error": True},
    {"role": "assistant", "content": "I cannot find it."},
]


def simulation(trial, **fields):
    times = {"start_time": "", "end_time": "", "duration": 3}
    return SimulationRun(id=f"trial-{trial}", task_id="0", trial=trial, **times, **fields)


done = {"termination_reason": "user_stop", "messages": MESSAGES, "agent_cost": 0.25, "user_cost": 9}
wishes = {"reason_for_call": "Cancel order 7.", "task_instructions": "Be brief."}
results = Results(
    info={
        "git_commit": "0",
        "num_trials": 3,
        "max_steps": 9,
        "max_errors": 9,
        "user_info": {"implementation": "user_simulator", "llm": "large"},
        "agent_info": {"implementation": "llm_agent", "llm": "small"},
        "environment_info": {"domain_name": "shop", "policy": "Help."},
    },
    tasks=[
        {
            "id": "0",
            "user_scenario": {"instructions": {"domain": "shop", **wishes}},
            "evaluation_criteria": {"actions": [CALL | {"action_id": "1"}]},
        }
    ],
    simulations=[
        simulation(0, reward_info={"reward": 1}, **done),
        simulation(1, reward_info={"reward": 0}, **done),
        simulation(2, termination_reason="infrastructure_error", info={"error": "Rate limit"}),
    ],
)
results.save(Path("run.json"))
results.save(Path("run/results.json"), format="dir")
