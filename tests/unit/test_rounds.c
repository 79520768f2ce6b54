// The rounds, against a pretend device whose true times and clock are known.
#include "gen/base/memory.h"
#include "gen/base/random.h"
#include "runtime/sweep/rounds.h"
#include "runtime/sweep/statistics.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MOST = 200, LOG_LENGTH = 16, NOBODY = MOST };

typedef struct {
    Entrant entrants[MOST];
    double truth_us[MOST];
    size_t count;
    double noise, turn_s; // a share of the time; what a turn costs
    size_t failing;       // is withdrawn at its second turn

    size_t turns[MOST], fields, log[LOG_LENGTH], logged;
} Race;

static Result *enter(Race *race, double first_us, double truth_us)
{
    Result *result = result_new();
    const float samples[] = {(float)first_us, (float)first_us, (float)first_us};
    statistics_add(result, samples, COUNT_OF(samples));
    race->truth_us[race->count] = truth_us;
    race->entrants[race->count++] = (Entrant){.result = result};
    return result;
}

static void take_turn(Race *race, Rounds *rounds, Random *random)
{
    const size_t entrant = rounds->field[rounds->place];
    float samples[ROUNDS_SAMPLES_A_TURN];
    for (size_t k = 0; k < COUNT_OF(samples); k++)
        samples[k] = (float)(race->truth_us[entrant] * (1 + race->noise * (2 * random_unit(random) - 1)));
    if (race->logged < LOG_LENGTH)
        race->log[race->logged++] = entrant;
    if (++race->turns[entrant] == 2 && entrant == race->failing)
        rounds_withdraw(rounds, rounds->place);
    else
        rounds_take_samples(rounds, rounds->place, samples, COUNT_OF(samples));
}

static void hold(Race *race, double case_s)
{
    Random random = {7};
    double now_s = 100;
    Rounds rounds = rounds_start(race->entrants, race->count, case_s, now_s);
    for (RoundsMove move; (move = rounds_next(&rounds, now_s)) != ROUNDS_OVER;) {
        race->fields += move == ROUNDS_GATHER;
        if (move == ROUNDS_TURN)
            take_turn(race, &rounds, &random);
        now_s += race->turn_s;
    }
}

static int set_up(void **state)
{
    Race *race = *state = memory_new(1, sizeof *race);
    race->failing = NOBODY;
    return 0;
}

static int tear_down(void **state)
{
    Race *race = *state;
    for (size_t k = 0; k < race->count; k++)
        result_free(race->entrants[k].result);
    free(race);
    return 0;
}

static void contenders_take_turns_there_and_back_and_losers_take_none(void **state)
{
    Race *race = *state;
    enter(race, 101, 101);
    enter(race, 150, 150);
    enter(race, 100, 100);
    enter(race, 101.9, 101.9);
    hold(race, 1);
    const size_t expected[] = {2, 0, 3, 3, 0, 2};
    assert_int_equal(race->logged, COUNT_OF(expected));
    assert_memory_equal(race->log, expected, sizeof expected);
    assert_int_equal(race->entrants[2].result->sample_count, 6);
    assert_false(race->entrants[1].retimed);
}

static void a_lucky_first_sample_does_not_win(void **state)
{
    Race *race = *state;
    const Result *lucky = enter(race, 90, 120), *steady = enter(race, 100, 100);
    hold(race, 1);
    assert_true(lucky->time_us == 120 && steady->time_us == 100);
    assert_int_equal(race->fields, 2); // the new best has its own rounds
}

static void noise_gets_more_rounds_until_the_interval_is_narrow(void **state)
{
    Race *race = *state;
    race->noise = 0.012;
    const Result *result = enter(race, 1000, 1000);
    hold(race, 1);
    assert_in_range(race->turns[0], 3, 32);
    assert_true(statistics_narrow(result));
    assert_int_equal(result->flags, 0);
}

static void the_budget_ends_the_rounds_and_flags_the_undecided(void **state)
{
    Race *race = *state;
    race->noise = 0.2;
    race->turn_s = 0.125;
    const Result *result = enter(race, 1000, 1000);
    hold(race, 6); // a tenth of which is five turns
    assert_int_equal(race->turns[0], 5);
    assert_int_equal(result->flags, FLAG_NOISY);
}

static void with_all_the_time_there_is_still_a_last_round(void **state)
{
    Race *race = *state;
    race->noise = 0.5;
    enter(race, 1000, 1000);
    hold(race, 1);
    assert_int_equal(race->turns[0], 33);
}

static void a_plan_can_limit_its_samples(void **state)
{
    Race *race = *state;
    race->noise = 0.5;
    const Result *result = enter(race, 1000, 1000);
    race->entrants[0].most_samples = 9;
    hold(race, 1);
    assert_int_equal(result->sample_count, 9);
    assert_int_equal(result->flags, 0);
}

static void all_that_tie_get_rounds_a_field_at_a_time(void **state)
{
    Race *race = *state;
    while (race->count < 150)
        enter(race, 100, 100);
    hold(race, 1);
    assert_int_equal(race->fields, 3);
    for (size_t k = 0; k < race->count; k++)
        assert_int_equal(race->turns[k], 2);
}

static void one_that_is_withdrawn_gets_no_more_turns(void **state)
{
    Race *race = *state;
    race->noise = 0.2;
    race->failing = 0;
    enter(race, 100, 100);
    enter(race, 100, 100);
    hold(race, 1);
    assert_int_equal(race->turns[0], 2);
    assert_true(race->turns[1] > 2);
}

static void only_those_that_could_win_contend(void **state)
{
    Race *race = *state;
    enter(race, 10, 10)->flags = FLAG_DIFFERENT_ANSWER;
    enter(race, 20, 20)->status = STATUS_UNCHECKED;
    enter(race, 100, 100)->same_as[0] = 'a';
    enter(race, 100, 100)->settled = true;
    enter(race, 100, 100);
    hold(race, 1);
    const size_t expected[] = {0, 0, 0, 0, 2};
    assert_memory_equal(race->turns, expected, sizeof expected);
}

static void a_round_ends_only_once_all_its_turns_are_in(void **state)
{
    Race *race = *state;
    enter(race, 100, 100);
    enter(race, 100, 100);
    const float samples[] = {99, 100, 101};
    Rounds rounds = rounds_start(race->entrants, race->count, 1, 0);
    const RoundsMove moves[] = {ROUNDS_GATHER, ROUNDS_TURN, ROUNDS_TURN, ROUNDS_WAIT};
    for (size_t k = 0; k < COUNT_OF(moves); k++)
        assert_int_equal(rounds_next(&rounds, 0), moves[k]);
    rounds_take_samples(&rounds, 0, samples, COUNT_OF(samples));
    assert_int_equal(rounds_next(&rounds, 0), ROUNDS_WAIT);
    rounds_take_samples(&rounds, 1, samples, COUNT_OF(samples));
    assert_int_equal(rounds_next(&rounds, 0), ROUNDS_TURN);
}

int main(void)
{
#define RACE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        RACE(contenders_take_turns_there_and_back_and_losers_take_none),
        RACE(a_lucky_first_sample_does_not_win),
        RACE(noise_gets_more_rounds_until_the_interval_is_narrow),
        RACE(the_budget_ends_the_rounds_and_flags_the_undecided),
        RACE(with_all_the_time_there_is_still_a_last_round),
        RACE(a_plan_can_limit_its_samples),
        RACE(all_that_tie_get_rounds_a_field_at_a_time),
        RACE(one_that_is_withdrawn_gets_no_more_turns),
        RACE(only_those_that_could_win_contend),
        RACE(a_round_ends_only_once_all_its_turns_are_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
