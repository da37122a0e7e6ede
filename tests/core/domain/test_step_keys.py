from core.domain.step_keys import REPAIR, StepKey


def test_keys_keep_the_spelling_that_stored_runs_hold():
    assert StepKey().child("model", 1) == "model1"
    assert StepKey.for_attempt(2).child("tool", 1).question() == "attempt2/tool1/question"
    assert StepKey.for_plan_step(1, 3).child("model", 2) == "plan1/step3/model2"
    assert StepKey.for_approval("f" * 64) == "approval-" + "f" * 32


def test_a_key_tells_which_part_of_the_run_it_belongs_to():
    assert StepKey("attempt2/tool1").attempt == 2 and StepKey("tool1").attempt is None
    assert StepKey("moved-up/plan1/step3/tool1").plan_step == 3
    assert REPAIR.child("model", 1).is_repair and StepKey("tool1").question().is_question
