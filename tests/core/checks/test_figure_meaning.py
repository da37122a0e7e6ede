"""Figures bound to their cells: labels, ranks, directions and arithmetic."""

import random

import pytest

from core.checks.figures.answer.stated import stated_figures
from core.checks.figures.check import check_figures
from core.checks.figures.context import Context
from core.checks.figures.results.periods import period_of, runs_into_next_cycle
from core.checks.figures.results.texts import Source
from core.checks.figures.verdicts.word_verdicts import word_readings
from core.files.queries.result_text import as_labelled, as_text

REGIONS = ["region", "sales", "orders"], [["North", 41250, 310], ["East", 26400, 405], ["South", 18730, 152]]
TWO = ["region", "sales"], [["North", 41250], ["South", 18730]]
WEEKS = ["week", "sales"], [["last week", 900], ["this week", 720]]
MONTHS = ["month", "revenue"], [["2025-01-01", 5200], ["2025-02-01", 4100], ["2025-03-01", 6150]]
HALF_YEAR = (
    ["month", "sales"],
    [["Jan", 4110], ["Feb", 3870], ["Mar", 4790], ["Apr", 5230], ["May", 5080], ["Jun", 6120]],
)
WIDE = ["渠道", "本周", "上周"], [["天猫", 128400, 119600], ["京东", 86300, 94100], ["抖音", 73900, 51200]]
MENU = ["item", "price", "cost", "sold"], [["Pizza", 14, 2.8, 920], ["Steak", 38, 19, 210], ["Pasta", 18, 4.5, 640]]
QUARTERS = ["quarter", "net_profit"], [["Q1", 87500], ["Q2", -26200], ["Q3", 218400]]
KPIS = ["metric", "this_week", "last_week"], [["orders", 2105, 2230], ["revenue", 168400, 171710]]
STARS = ["rank", "reviews"], [[5, 231], [4, 102], [3, 27], [2, 12], [1, 28]]
YEAR_ON = ["指标", "本月", "上月", "去年同期"], [["销售额", 684200, 612700, 521500], ["订单数", 4126, 3915, 3974]]
SEPTEMBERS = ["month", "revenue"], [["2024-09", 1082400], ["2025-08", 1346750], ["2025-09", 1275380]]
YEARS = ["period", "revenue"], [["last year", 31480], ["year before", 33907]]
MEALS = ["calories", "protein"], [[2010, 85], [2034, 92]]
ROUND = ["region", "sales"], [["North", 41250], ["South", 27000]]
AGAINST_LAST = ["region", "sales", "last_week_sales"], [["East", 97900, 83215], ["South", 13820, 9674]]
PRIOR = ["period", "revenue"], [["last week", 31480], ["prior week", 33907]]
COHORTS = ["cycle", "offers", "accepted"], [[2024, 856, 394], [2025, 881, 379]]
LATENCY = ["endpoint", "p95_ms"], [["export", 4821.6], ["search", 1376.2], ["feed", 438.4]]
PLAN = ["spent", "budget"], [[41310, 45000]]
CUPS = ["drink", "cups"], [["Coffee", 1843], ["Tea", 972]]
DRINKS = ["drink", "cups", "complaints"], [["Coffee", 1843, 73], ["Tea", 972, 41]]
TERMS = ["subject", "autumn", "spring"], [["Maths", 68, 79], ["French", 64, 57]]
CHANGES = ["channel", "change_pct"], [["Shop", -4.6], ["Club", 12.3], ["Wholesale", -9.1], ["Online", 28.4]]
CALLS = ["queue", "avg_seconds"], [["Billing", 371.8], ["Support", 614.2]]
ADS = ["source", "spend", "roas"], [["Search", 18420, 4.23], ["Social", 22150, 2.87], ["Video", 7680, 1.94]]
WINS = ["rep", "won", "closed"], [["East", 27, 64], ["West", 19, 71], ["North", 33, 94]]
FOUR_WEEKS = ["week", "units"], [[1, 8426], [2, 7913], [3, 7485], [4, 6872]]
COUNTRIES = ["country", "visits"], [["Germany", 19730], ["India", 41876], ["Canada", 14268]]
RUNS = ["week_start", "distance_m"], [["2024-09-02", 28412], ["2024-09-09", 34876]]
学历 = ["学历", "人数"], [["本科", 187], ["大专", 104], ["硕士", 46]]
租金 = ["楼层", "租金", "租售比"], [["美妆", 1296345, 15.0], ["女装", 1095738, 21.0], ["儿童", 602150, 25.0]]
候诊 = ["科室", "候诊分钟"], [["儿科", 52.3], ["内科", 37.6]]
地区 = ["地区", "销售额"], [["华东", 38410], ["华南", 27150], ["华北", 19980]]


def check(answer, table, write=as_text):
    columns, rows = table
    return check_figures(answer, [Source("tool1", write(columns, rows, len(rows)))])


def faults(answer, table, write=as_text):
    return {figure.fault or "no source" for figure in check(answer, table, write) if not figure.source}


@pytest.mark.parametrize("write", [as_text, as_labelled])
@pytest.mark.parametrize(
    ("table", "right", "old", "new", "fault"),
    [
        (TWO, "North made 41,250.", "41,250", "18,730", "label"),
        (TWO, "North made 22,520 more than South, 68.8% of the total.", "more", "less", "direction"),
        (TWO, "North made 22,520 more than South, 68.8% of the total.", "22,520", "22,250", "no source"),
        (TWO, "North was the best region.", "North", "South", "rank"),
        (TWO, "Together they made 59,980, or 29,990 on average.", "29,990", "28,990", "no source"),
        (WEEKS, "Sales fell 20%.", "fell", "rose", "direction"),
        (WEEKS, "Sales fell from 900 to 720.", "fell", "rose", "direction"),
        (REGIONS, "North (41,250) led East (26,400).", "North (41,250) led East", "North (26,400) led East", "label"),
        (REGIONS, "East and South made 26,400 and 18,730 respectively.", "East and South", "South and East", "label"),
        (REGIONS, "- North: 41,250\n- South: 18,730", "South", "East", "label"),
        (REGIONS, "## South\n- Sales: 18,730", "South", "East", "label"),
        (REGIONS, "| Region | Sales | Orders |\n|---|---|---|\n| East | 26,400 | 405 |", "405", "310", "label"),
        (REGIONS, "| Region | Sales |\n|---|---|\n| East | 26,400 |", "Sales", "Orders", "label"),
        (REGIONS, "East had the most orders.", "most", "fewest", "rank"),
        (REGIONS, "East came second in sales.", "second", "third", "rank"),
        (REGIONS, "North had higher sales than East.", "higher", "lower", "direction"),
        (MONTHS, "Revenue peaked in March, up 50%.", "up", "down", "direction"),
        (MONTHS, "February was the weakest month.", "February", "January", "rank"),
        (MONTHS, "2月收入 4,100 元。", "2月", "3月", "label"),
        (WIDE, "京东本周 8.63 万，环比下降 8.3%。", "下降", "增长", "direction"),
        (WIDE, "京东本周 8.63 万。", "8.63", "9.41", "label"),
        (WIDE, "抖音增长最快。", "抖音", "天猫", "rank"),
        (地区, "华东比华南多 11,260 元，占 44.9%。", "多", "少", "direction"),
        (地区, "华北最低，只有 19,980 元。", "最低", "最高", "rank"),
        (地区, "华东比第二名华南多 11,260 元。", "第二名", "第三名", "rank"),
        (REGIONS, "North has 47.8% of sales and East 30.6%.", "East", "South", "label"),
        (REGIONS, "The three made 86,380 in all.", "86,380", "83,680", "no source"),
        (REGIONS, "The three made 86,380 in all.", "86,380", "863,800", "no source"),
        (REGIONS, "North generated the highest revenue.", "North", "East", "rank"),
        (REGIONS, "North accounts for 48% of sales.", "48", "12", "no source"),
        (REGIONS, "North sold 41,250.", "250.", "250, up 12% on last year.", "no source"),
        (地区, "在所有地区中华东最高。", "华东", "华北", "rank"),
        (WEEKS, "Sales fell 20%.", "20", "2", "no source"),
        (WEEKS, "Sales fell 20% to 720.", "20%", "25%", "no source"),
        (WIDE, "抖音从 5.12 万涨到 7.39 万。", "5.12", "9.41", "label"),
        (MENU, "Pizza contributed $10,304.", "10,304", "10,340", "no source"),
        (QUARTERS, "Q2 had a loss of 26,200.", "loss", "surplus", "direction"),
        (KPIS, "The average order was $80 this week.", "80", "86", "no source"),
        (TWO, "41,250 came from North.", "41,250", "18,730", "label"),
        (TWO, "North made 41,250 and South 18,730.", "41,250 and South 18,730", "18,730 and South 41,250", "label"),
        (REGIONS, "North had 310 orders.", "310", "41,250", "label"),
        (REGIONS, "North made over 41,000.", "over", "under", "direction"),
        (WEEKS, "Sales went from 900 to 720.", "900 to 720", "720 to 900", "label"),
        (WEEKS, "Sales fell to 720 (last week: 900).", "fell", "rose", "direction"),
        (
            WIDE,
            "| 渠道 | 本周 | 上周 |\n|---|---|---|\n| 京东 | 86,300 | 94,100 |",
            "本周 | 上周",
            "上周 | 本周",
            "label",
        ),
        (STARS, "| Stars | Reviews |\n|---|---|\n| 5 | 231 |\n| 4 | 102 |", "| 4 |", "| 3 |", "label"),
        (HALF_YEAR, "Q2 came to 16,430.", "16,430", "16,340", "no source"),
        (
            YEAR_ON,
            "销售额 68.4 万，环比增长 11.7%，同比增长 31.2%。",
            "环比增长 11.7%，同比",
            "同比增长 11.7%，环比",
            "label",
        ),
        (SEPTEMBERS, "Revenue was 1,275,380, down 5.3% MoM.", "MoM", "YoY", "label"),
        (YEARS, "Revenue fell 7.2% to 31,480.", "fell", "rose", "direction"),
        (MEALS, "Total calories were 4,044.", "4,044", "4,404", "no source"),
        (ROUND, "North made 41,250.", "41,250", "27,000", "label"),
        (REGIONS, "Total sales were 86,380.", "86,380", "41,250", "label"),
        (地区, "总销售额 85,540 元。", "85,540", "38,410", "label"),
        (TWO, "North accounts for 68.8% of sales.", "68.8", "31.2", "label"),
        (AGAINST_LAST, "East had the highest sales.", "East", "South", "rank"),
        (MONTHS, "Revenue averaged 5,150 a month.", "5,150", "4,100", "label"),
        (PRIOR, "Revenue fell 7.2% to 31,480.", "fell", "rose", "direction"),
        (COHORTS, "In 2025, 379 accepted, 15 fewer than in 2024.", "fewer", "more", "direction"),
        (LATENCY, "Export is the slowest, at 4.8 seconds.", "4.8", "8.4", "no source"),
        (PLAN, "You spent 41,310, which is 3,690 below the budget.", "below", "above", "direction"),
        (REGIONS, "North is about 14,850 ahead of East.", "ahead of", "behind", "direction"),
        (REGIONS, "North is the biggest item.", "North", "South", "rank"),
        (MONTHS, "2月是三个月里的最低点。", "最低", "最高", "rank"),
        (MONTHS, "February is 2,050 below the peak.", "2,050", "2,500", "no source"),
        (STARS, "The average is 4.24 stars.", "4.24", "4.42", "no source"),
        (TWO, "North made more than half of the total.", "more", "less", "direction"),
        (地区, "华东的销售额占比不到一半。", "占比不到", "占比超过", "direction"),
        (MONTHS, "Revenue was above 4,000 in every month.", "above", "below", "direction"),
        (CUPS, "You had more coffee than tea.", "more", "less", "direction"),
        (DRINKS, "Coffee had the most complaints (73), ahead of tea (41).", "(41)", "(14)", "no source"),
        (MONTHS, "3月的收入比2月多。", "3月的收入比2月", "2月的收入比3月", "direction"),
        (TERMS, "Maths rose 11 points to 79.", "rose", "fell", "direction"),
        (CALLS, "Billing calls took 6.2 minutes.", "6.2", "2.6", "no source"),
        (
            ADS,
            "Search has a ROAS of 4.2x, versus 2.9x for Social and 1.9x for Video.",
            "for Social and 1.9x for Video",
            "for Video and 1.9x for Social",
            "label",
        ),
        (ADS, "You spent $3,730 more on Social than on Search.", "more", "less", "direction"),
        (WINS, "- East: 42% (27 of 64)\n- North: 35% (33 of 94)\n- West: 27% (19 of 71)", "East", "West", "label"),
        (REGIONS, "East made 26,400, which puts it second, behind North.", "second", "third", "rank"),
        (REGIONS, "North was the best. The next largest was East.", "was East", "was North", "rank"),
        (REGIONS, "East sold less than North.", "less", "more", "direction"),
        (FOUR_WEEKS, "Units have been falling over the last 4 weeks.", "falling", "rising", "direction"),
        (FOUR_WEEKS, "第二周卖了 7,913 件。", "第二周", "第三周", "label"),
        (COUNTRIES, "German visits came to 19,730.", "German", "Indian", "label"),
        (RUNS, "You ran 28.4 km in the week of 2 Sep.", "28.4", "24.8", "no source"),
        (REGIONS, "There were 867 orders in total.", "867", "86,380", "label"),
        (REGIONS, "Total orders: 867.", "867", "86,380", "label"),
        (REGIONS, "South made approx. 18,730.", "18,730", "41,250", "label"),
        (HALF_YEAR, "Sales rose from January to June.", "rose", "fell", "direction"),
        (HALF_YEAR, "Sales increased from March to April.", "increased", "decreased", "direction"),
        (学历, "337 名员工里本科最多。", "本科", "大专", "rank"),
        (租金, "儿童的租售比最高。", "儿童", "女装", "rank"),
        (候诊, "儿科的候诊时间比内科长约 15 分钟。", "长约", "短约", "direction"),
    ],
)
def test_a_right_answer_passes_and_one_edit_makes_it_wrong(table, right, old, new, fault, write):
    assert faults(right, table, write) == set()
    assert fault in faults(right.replace(old, new), table, write)


@pytest.mark.parametrize(
    ("table", "answer"),
    [
        (REGIONS, "- Widget: 41,250\n- Gadget: 26,400\n- Gizmo: 18,730"),
        (REGIONS, "Laptops made 41,250, Phones 26,400 and Tablets 18,730."),
        (地区, "| 产品 | 销售额 |\n|---|---|\n| 产品A | 38,410 |\n| 产品B | 27,150 |\n| 产品C | 19,980 |"),
        (地区, "手机卖了 38,410 元，电脑 27,150 元，耳机 19,980 元。"),
    ],
)
def test_real_totals_under_invented_labels_are_caught(table, answer):
    assert [figure.fault for figure in check(answer, table)] == ["label"] * 3


@pytest.mark.parametrize(
    "answer",
    [
        "北京地铁 1 号线",
        "We run a 24-hour desk, and were founded in 1998.",
        "South was not the best region.",
        "South could be the best region next year.",
        "Apart from North and East, South sold the most.",
        "South has the highest margin.",
        "Sales ranged from 18,730 to 41,250.",
        "North made 41,250, and the weakest region 18,730.",
        "城北卖了 41,250。",
        "South is the best at keeping its staff.",
        "Only North managed to top 40,000.",
        "老城区里 South 最高。",
        "South had 152 orders, mostly big ones.",
        "In short, North made 41,250.",
        "North leads South by 22,520. East made 26,400. The 22,520 gap is the main story.",
        "South 销售额 18,730，更需要关注。",
        "共 3 个地区，三升一降。",
        "Orders are covered by §7.3 of the contract.",
    ],
)
def test_where_it_cannot_tell_there_is_no_alarm(answer):
    assert faults(answer, REGIONS) == set()


@pytest.mark.parametrize(
    "answer", ["It was 107 km.", "The longest run, in Oslo, was 107 km.", "最远的一次是 107 公里。"]
)
def test_a_plain_answer_about_one_cell_is_not_doubted(answer):
    assert faults(answer, (["max(distance)"], [[107]]), as_labelled) == set()


@pytest.mark.parametrize(
    ("right", "old", "new", "fault"),
    [
        ("Hotels in Leeds are capped at $140.", "Leeds", "Bristol", "label"),
        ("Fares rose 6%, and Leeds is capped at $140.", "$140", "$0", "no source"),
        ("Fares rose 6%.", "rose", "fell", "direction"),
        ("Bristol is capped at $165, $25 more than Leeds.", "more", "less", "direction"),
        ("In Leeds, 4 nights at $140 come to $560.", "560", "650", "no source"),
    ],
)
def test_a_figure_from_prose_is_held_against_the_words_beside_it(right, old, new, fault):
    policy = [Source("tool1", "Hotel caps are these. Leeds $140, Bristol $165. Fares rose 6% last year.")]

    def found(answer):
        return {figure.fault or "no source" for figure in check_figures(answer, policy) if not figure.source}

    assert found(right) == set()
    assert fault in found(right.replace(old, new))


@pytest.mark.parametrize(
    ("right", "old", "new", "fault"),
    [
        ("Studio is the most expensive plan.", "Studio", "Starter", "rank"),
        ("Starter is $9 a month and Team is $29.", "$29", "$9", "label"),
        ("Refunds take no more than 14 days.", "no more", "no less", "direction"),
    ],
)
def test_words_about_a_document_are_held_against_its_numbers(right, old, new, fault):
    text = "Starter is $9 a month, Team is $29 a month and Studio is $74 a month. Refunds take no more than 14 days."

    def found(answer):
        return {each.fault for each in check_figures(answer, [Source("tool1", text)]) if not each.source}

    assert found(right) == set()
    assert found(right.replace(old, new)) == {fault}


@pytest.mark.parametrize(("count", "is_backed"), [(155, True), (156, True), (157, False)])
def test_a_division_may_be_rounded_up_to_a_whole_count(count, is_backed):
    (figure,) = check_figures(f"You need {count} pallets.", [Source("tool1", "155.2083", "7450/48")])
    assert bool(figure.source) == is_backed


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Nov", "Dec", "Jan"], True),
        (["autumn", "spring"], True),
        (["Jun", "May"], False),
        (["Mar", "Feb", "Jan"], False),
        (["2024-12", "2024-01"], False),
    ],
)
def test_periods_with_no_year_may_run_over_its_end(labels, expected):
    assert runs_into_next_cycle([period_of(label) for label in labels], may_skip=True) == expected


@pytest.mark.parametrize(
    ("table", "answer"),
    [
        (CHANGES, "Wholesale declined the most (-9.1%)."),
        (AGAINST_LAST, "East is behind the rise in sales."),
        ((["month", "sales"], [["Dec", 9100], ["Mar", 6200]]), "Sales rose 46.8% from March to December."),
        ((["quarter", "sales"], [["Q1", 5000], ["Q2", 6100], ["Q3", 7120]]), "Sales rose 42.4% over two quarters."),
        ((["region", "sales"], [["North", 5106], ["South", 4894]]), "North made close to half of all sales."),
    ],
)
def test_a_right_answer_is_not_read_in_a_way_that_makes_it_wrong(table, answer):
    assert faults(answer, table) == set()


def test_an_answer_may_speak_of_what_a_rule_forbids():
    rule = [Source("tool1", "Bags must not exceed 23 kg.")]
    assert all(figure.source for figure in check_figures("Bags over 23 kg are too heavy.", rule))


@pytest.mark.parametrize("answer", ["Each person pays $54.", "It takes 54.0 hours."])
def test_only_a_count_may_be_rounded_down(answer):
    assert not check_figures(answer, [Source("tool1", "54.988", "219.952/4")])[0].source


def test_a_fraction_in_words_is_read_as_its_percentage():
    rng = random.Random(2)
    for _ in range(50):
        below = rng.randint(3, 5)
        above = rng.randint(1, below - 1)
        english = f"{['one', 'two', 'three', 'four'][above - 1]} {['third', 'quarter', 'fifth'][below - 3]}s"
        chinese = f"{'三四五'[below - 3]}分之{'一二三四'[above - 1]}"
        for text, bound in ((f"It was over {english} of all.", 1), (f"占比不到{chinese}。", -1)):
            (figure,) = stated_figures(text, ())
            assert (figure.size, figure.bound) == (pytest.approx(above / below, abs=0.001), bound)


@pytest.mark.parametrize(("bound", "fault"), [("under", ""), ("over", "direction")])
def test_a_bound_is_held_against_the_same_one_in_prose(bound, fault):
    found = check_figures(f"The plan has {bound} 500 users.", [Source("tool1", "The plan has under 500 users.")])
    assert found[-1].fault == fault


@pytest.mark.parametrize(
    ("word", "opposite"),
    [
        ("cheapest", "dearest"),
        ("best", "worst"),
        ("more", "less"),
        ("rose", "fell"),
        ("领先于", "落后于"),
        ("最多", "最少"),
    ],
)
def test_a_word_and_its_opposite_give_a_reading_the_same_features(word, opposite):
    def features(said):
        context = Context(f"February {said} January", [Source("tool1", as_text(*MONTHS, 3))])
        (claim,) = context.claims
        return sorted(each.features for each in word_readings(claim, context) if each.fact)

    assert features(word)
    assert features(word) == features(opposite)


def test_a_value_that_only_restates_a_cell_does_not_excuse_its_wrong_label():
    table = ["new_customers", "churned_customers"], [[167, 52]]
    assert faults("You had 167 new customers and 52 churned, a net gain of 115.", table) == set()
    assert "label" in faults("You had 52 new customers and 167 churned, a net gain of 115.", table)


def test_an_answer_may_go_on_from_the_numbers_that_the_calculator_was_given():
    request = Source("request", "I save $3,000 a month for five years at 2.5%.", is_result=False)
    result = Source("tool1", "191521.6", "3000*((1+0.025/12)**60-1)/(0.025/12)")
    _, paid_in = check_figures("You will have $191,522, of which you paid in $180,000.", [request, result])
    assert paid_in.formula == "3,000 × 60"


def test_an_amount_in_prose_may_look_like_a_year():
    lease = [Source("tool1", "The rent is 2025 a month and the deposit is 4100.")]
    assert check_figures("You need 6,125 to move in.", lease)[0].formula == "4,100 + 2,025"


def test_a_common_word_is_not_taken_for_a_label():
    table = ["item", "spent"], [["eating out", 412.5], ["car insurance", 96.4], ["Direct", 780.25]]
    assert faults("You paid out 96.40 directly.", table) == set()


def test_a_margin_from_the_calculator_is_no_fall():
    assert all(
        each.source for each in check_figures("That leaves a 37% surplus.", [Source("t", "0.37", "(5000-3150)/5000")])
    )


def test_a_baseline_that_is_named_overrules_year_on_year():
    years = ["year", "revenue"], [[2022, 1000], [2023, 1200], [2024, 1560]]
    assert faults("Steady YoY growth took revenue up 56% from 2022.", years) == set()


def test_a_negative_bound_is_not_judged():
    assert faults("Q2 profit was below -26,000.", QUARTERS) == set()


def test_a_figure_is_linked_to_its_cell_or_its_arithmetic():
    cell, difference = check("North made 41,250, which is 22,520 more than South.", TWO)
    assert cell.cell == "North · sales = 41,250"
    assert (difference.cell, difference.formula) == ("North · sales; South · sales", "41,250 − 18,730")


def test_a_wrong_label_comes_with_both_cells():
    assert check("North made 18,730.", TWO)[0].cell == "South · sales = 18,730; North · sales = 41,250"


def test_any_answer_can_be_held_against_any_table():
    rng = random.Random(1)
    cells = ["North", "华东", "2025-01", "2025-02", "Total", "", "NULL", "0", "12", "-3.5", "900", "20%", "1e99", "Q1"]
    names = ["region", "sales", "cost", "this_week", "last_week", "growth", "month", "budget", "avg_price", ""]
    words = [
        *cells,
        *names,
        *"rose fell from to than more best second total average of , . ( ) | \n 比 倍 : -".split(" "),
    ]
    for _ in range(300):
        columns = rng.choices(names, k=rng.randint(1, 4))
        pools = [rng.choice([cells, cells[:2], cells[2:4], cells[6:12]]) for _ in columns]
        rows = [[rng.choice(pool) for pool in pools] for _ in range(rng.randint(0, 4))]
        answer = " ".join(rng.choices(words, k=rng.randint(1, 20)))
        assert all(figure.text in answer for figure in check(answer, (columns, rows)))


@pytest.mark.parametrize(
    ("table", "answer"),
    [(地区, "华东在第3季度的销售额为 38,410 元。"), (REGIONS, "North made 41,250 in the third quarter.")],
)
def test_a_numbered_period_is_no_rank(table, answer):
    assert faults(answer, table, as_text) == set()


def test_a_word_or_a_number_of_a_column_s_name_is_no_claim():
    table = ["source", "leads", "won_90d"], [["Website", 914, 73], ["Referral", 142, 47], ["Cold call", 1236, 31]]
    assert faults("Website supplies more leads than Referral, and won 73 in 90 days.", table) == set()


def test_a_calculator_s_result_has_no_label_to_get_wrong():
    sources = [Source("tool1", "Hotel caps: Leeds $140, Bristol $165."), Source("tool2", "560", "140*4")]
    assert all(figure.source for figure in check_figures("Bristol is dearer, and Leeds comes to $560.", sources))


def test_a_bound_is_held_against_the_same_bound_in_prose():
    policy = [Source("tool1", "Keep the receipts for anything above $75.")]
    assert all(figure.source for figure in check_figures("A claim over $75 needs a receipt.", policy))
    assert check_figures("A claim under $75 needs a receipt.", policy)[-1].fault == "direction"


@pytest.mark.parametrize("labels", [("Mar 2024", "Dec 2024"), ("Winter 2023", "Summer 2024"), ("2023", "FY24")])
def test_periods_are_put_in_order_of_time(labels):
    earlier, later = labels
    table = ["period", "sales"], [[later, 720], [earlier, 900]]
    assert faults("Sales fell 20%.", table) == set()
    assert faults("Sales rose 20%.", table) == {"direction"}


def test_a_season_is_not_taken_for_a_month():
    assert "february" not in period_of("Summer 2023").names


def test_a_percent_sign_in_a_table_s_header_counts_for_its_cells():
    assert faults("| Region | Share (%) |\n| North | 68.8 |\n| South | 31.2 |", TWO) == set()
