"""The vocabulary that the router listens for, in English and Chinese.

Patterns run on normalised text. Every gap in them has an upper bound, which keeps matching linear.
"""

import re


def _any(english: str, other: str) -> re.Pattern[str]:
    """Whole English words, or Chinese words and symbols anywhere. ASCII boundaries let `sql` match in `写sql`."""
    return re.compile(rf"\b(?:{english})\b|{other}", re.ASCII)


# Talk that needs no tool.
PLEASANTRY = _any(
    r"hi|hello|hey|hiya|yo|good ?(?:morning|afternoon|evening|night|bye|job)|morning|bye|see you(?: tomorrow| later)?"
    r"|thanks?(?: you)?|thx|cheers|sorry|lol|(?:ha){2,9}|wow|got it|i see|never mind|well done|great|nice|cool|perfect"
    r"|awesome|how are you(?: doing| today)?|how(?:'s| is) it going|what's up|to (?:meet|see) you"
    r"|that (?:helped|helps|works)|take care|have a (?:good|nice|great) \w+"
    r"|(?:i )?(?:really )?appreciate (?:it|that|\w+ help)|no (?:problem|worries)|greetings|good to know",
    r"[你您]好|[早晚]上好|[上中下]午好|[早午晚]安|^早|嗨|哈喽|在[吗不么]|谢谢?|[多感]谢|辛苦|再见|拜拜|[明改]天见"
    r"|回头聊|抱歉|对不起|不好意思|哈哈|嘿嘿|呵呵|明白|懂了|知道了|收到|不错|[太真][棒好]|厉害|好久不见"
    r"|[新周生节].快乐|帮大忙|很高兴[认见][识到]|幸会|没[事关]系?|不客气|你好吗",
)
FILLER = _any(
    r"ok(?:ay)?|there|all|everyone|a lot|(?:so|very) much|again|then|that's|really|friend|buddy|mate|bot"
    r"|for (?:the|your|all) \w+|for \w+ing(?: me)?(?: out)?|for (?:that|everything)"
    r"|(?:(?:that|this|it) (?:is|was) )?(?:very )?(?:helpful|useful)",
    r"好的|非常|大家|朋友|的帮[助忙]|(?:这个?)?很有(?:用|帮助)|[你您了啦呀啊哦噢嗯哈呢吧哇吗]|(?u:\W)",
)
MOOD = _any(
    r""
    r"i(?:'m| am| feel)(?: \w+){0,3} (?:sad|happy|bored|tired|lonely|stressed|excited|nervous|down|fine|good|exhausted)"
    r"|how (?:are|have) (?:you|things)|how(?:'s| is| was) (?:your (?:day|week\w*)|life|everything)"
    r"|you (?:feeling|doing)",
    r"心情|无聊|[累烦笑困气]死|[好真太很][累烦困]|难[过受]|委屈|陪我|[开伤]心|孤独|焦虑|郁闷|压力[好很]|加油|过得"
    r"|不想[上动]|你.{0,3}[在干忙]{2}|(?:^|[\s,你])最近(?:如何|[怎咋]么?样|还?好)|吃[饭过]?了[吗没]",
)
CHAT = _any(
    r"(?<!do )you|do you (?:do|like|love|enjoy|ever|think|feel|believe|dream|sleep|eat|prefer|speak|work for)|yourself"
    r"|your (?:name|favou?rite|age|hobb\w+|creator|purpose)|jokes?|riddle|funny|hilarious|(?:fun|interesting) facts?",
    r"你(?![好这那家们店])|笑话|谜语|聊[聊天会两一]|问.{0,3}问题|怎么了|机器人",
)
# These borrow the words of a look-up, but only from the assistant's life or a dictionary.
ABOUT_ASSISTANT = re.compile(
    r"(?:(?:how old|where) (?:are|were|do) you(?: from| born| live)?|do you have (?:a )?(?:pet|friend|feeling|name)s?"
    r"|你(?:今年)?(?:多大|几岁|[住在]{1,2}哪[里儿]?|来自哪里)[了啦呀啊]?)\W*"
)
DEFINITION = re.compile(r"(?:(?:what(?:'s| is) an?|define)(?: [a-z-]+){1,2}|(?:什么|啥)[是叫][^\W\d]{1,5})\W*")
# "You" in a request is no sign of small talk.
REQUEST = _any(
    r"(?:can|could|would|will|did) you (?!tell me a|speak|think|feel)\w+|you (?:know|to)|please|need|want",
    r"[帮替]我|给我(?![讲说])|帮忙|请(?!问)|麻烦|知道|我[要想](?!多)|告诉|[能可].{0,3}[把将]|你[把去]",
)
_LANGUAGE = r"(?:(?:engl|span|turk|swed)ish|(?:chin|japan|portugu)ese|(?:germ|itali|russi|kore)an|french|arabic)"
TRANSLATE = _any(
    rf"translat(?:e|ion)|(?:{_LANGUAGE}|word) for|in {_LANGUAGE}(?=\W{{0,3}}$)|^in {_LANGUAGE}",
    r"翻译|[译翻][成为]|[中英][译翻][中英]",
)
HOW_TO_SAY = _any(
    r"how (?:\w+ ){1,2}(?:say|spell|pronounce)", r"[英日韩法德俄中汉牙][语文].{0,4}(?:怎么[说讲写]|是什么)"
)
SUMMARISE = _any(
    r"summari[sz]e|sum up|tl;?dr|main points?|gist|classify|categori[sz]e|extract|sentiment|synonyms?",
    r"总结|概括|归纳|提炼|提取|分类|什么意思|啥意思",
)
POINTS_AT_TEXT = _any(r"above|this|that|it", r"上面|以上|上述|这段|这句|^(?:请|帮我)?(?:翻译|总结|概括|润色)")
EXPLAIN = _any(
    r"why(?! (?:is|are) .{1,30}(?:ing|down|up|late)\b)|explain|define|describe|discuss|definition|meaning|means?"
    r"|stand for|differences? between|differ|synonyms?|antonyms?|tips|advice|should i"
    r"|is it (?:rude|ok|normal|bad|true|safe)|how (?:do|does|can|to|would|should|might)"
    r"|what (?:if|would happen|happens|causes|makes|are some)|pretend|imagine"
    r"|what(?:'s| is| are) (?!the|your|on |playing|happening|new\b)[a-z-]+(?: [a-z-]{3,})?(?=\W{0,3}$)"
    r"|what(?:'s| is) an?"
    r"|(?:causes|benefits|advantages|purpose|principles?|types"
    r"|ways?|factors|examples?|cons|stages|role) (?:of|to|that)",
    r"为什么|为啥|为何|什么[是叫]|啥[是叫]|是[什啥]|[么啥]意思|解释|科普|简述|讲[讲一解]|说说|原理|区别|不同|含义|定义"
    r"|[近反同]义词|举个?例|介绍[一下]|(?:如何|怎[么样])[^样走?。]|是干[嘛什]"
    r"|[么啥些]好?(?:办法|方法|建议|技巧|好处|作用|用|特点)|该不该|我该|先.{1,8}还是先|扮演",
)

# Signs that a tool is needed.
NUMBER = _any(
    r"two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion|dozen|half|third|quarter|twice|double"
    r"|triple",
    r"\d{1,20}(?:[.,:]\d{1,9}){0,4}|[一二两三四五六七八九十百千万]{2,12}|[二两三四五六七八九十百千万半俩仨]",
)
MATHS = _any(
    r"calculate|compute|work out|solve|convert|plus|minus|times|divided?|multipl\w+|add \d+|subtract|percent(?:age)?"
    r"|squared?|cubed?|root of|factorial|sum of|split|average",
    r"计算|算[一下算出]|换算|等于|[乘除]以|[加减乘除][\d一二两三四五六七八九十]|平方|立方|次方|根号|阶乘|分之"
    r"|打.{1,2}折|[\d)] ?[-+*/×÷^x] ?[\d(]|\d ?[%!]|√",
)
QUANTITY = _any(r"how (?:many|much|long|far|old|tall|high|big|deep|fast)", r"多少|几(?![乎本句])|多[大高长远久深重快]")
RELATIVE = _any(r"twice|double|triple|half|times", r"%|倍|一半|百分之")
RECENT = _any(
    r"today|tonight|tomorrow|yesterday|now|current(?:ly)?|latest|newest|recent(?:ly)?|lately|these days|this morning"
    r"|(?:this|last|next) (?:night|week|weekend|month|year)",
    r"[今明昨后][天晚早日年]|去年|现在|目前|当前|现任|最[新近]|近期|[本这上下]个?[周月]",
)
LIVE_FACT = _any(
    r"news|weather|forecast|rain(?:ing)?|snow(?:ing)?|prices?|costs?|stocks?|shares|rates?|scores?|won"
    r"|(?:the|what) time|date|traffic|open|near(?:by|est)?|president|prime minister|ceo|population|trending|bitcoin"
    r"|get to|temperature|umbrella|outside",
    r"新闻|热搜|天气|气温|下[雨雪]|空气质量|[股票房油金售]价|价[格钱]|[汇利]率|行情|大盘|[涨跌]了|比分|路况|附近"
    r"|[开关]门|营业|人口|总统|首相|日期|冠军|走势|带伞|怎么[去走]",
)
LOOK_UP = _any(r"look up|search|check|fetch|^find|compare|comparison", r"查[一查询下]|搜[一索下]")
SEARCH = _any(
    r"search (?:for|the|online)|^search|look up|find|check|google|who (?:is|was)"
    r"|(?:when|where)(?:'s| is| are| was| do| does| did| can| will)",
    r"查|搜|找|(?<!你)是谁|哪[里儿年一家]|酒店|餐[厅馆]|景点|什么时候",
)
BUSINESS = _any(
    r"(?<!in )orders?|refund\w{0,3}|invoices?|deliver(?:y|ed)|ship(?:ping|ment|ped)|parcel|package|account|balance"
    r"|card|subscription|tickets?|booking|reservation|appointment|password|payment|charged|bill|coupon|warranty"
    r"|in stock|status|customers?|calendar|inbox|flights?|(?:your|our|return) polic(?:y|ies)|our|log ?in"
    r"|do you (?:have|sell|offer|accept)",
    r"订单|单号|退[款货换钱]|换货|发[货票]|快递|物流|包裹|账[户号单]|余额|会员|积分|工单|密码|库存|有货|优惠|保修|售后"
    r"|扣[款费了]|到账|报销|客户|下了?单|审批|考勤|年假|航班|日程|登录|你们|我们公司",
)
ACTION = _any(
    r"send|book|cancel|reserve|remind|remember|(?:re)?schedule|notify|forward|transfer|delete|reset|pay|buy|subscribe"
    r"|turn (?:on|off)|set (?:an?|the|my)|(?:email|text|call) (?:it|this|that|him|her|them|me|my|the)",
    r"发[送给到个条一]|预[订定约]|订[一个张票机酒房餐位]|取消|提醒|记[住下]|转[账发给]|删[除掉]|重置|下单|闹钟"
    r"|[打]电话|人工客服|转人工",
)
MINE = _any(r"(?<!improve )(?<!increase )(?<!boost )my|mine", r"我的|我[买订]的|[帮给替]我把")
LINK = re.compile(r"https?://\S{1,200}|\bwww\.\S{1,200}|\w\.(?:com|org|net|cn|io)\b", re.ASCII)
OWN_DATA = _any(
    r""
    r"(?:this|these|the|our|my|attached|uploaded) (?:\w+ ){0,2}(?:data(?:set)?"
    r"|spreadsheet|sheet|table|file|csv|pdf|logs)",
    r"(?:这[份个张些几]|上传|我们|附件).{0,10}(?:数据|表|文件|文档|问卷|记录)|表[里中]|附件"
    r"|\w\.(?:csv|xlsx?|pdf|docx)\b",
)

# Several steps.
COMBINE = _any(
    r"combined?|total|sum|together|average|ratio|add up|divide|by how|difference in|rank|sort|compar(?:e|ison)"
    r"|pick the|each of|respectively|how (?:much|many \w+) (?:\w+er|more|less)"
    r"|(?:which|who)\b.{0,60}(?:\w{2}er|\w{2}est|more|most|less|first|same)",
    r"总[和共计数]|之[和差比]|加[起在]|一共|合计|平均|相差|差[多几距价额]|[几少]倍|比值|分别|各[是有自能卖为多]"
    r"|排[个序名]|[对相]比|比较|(?:哪|谁).{0,8}[更最多大高]|比.{1,15}[多少大小高低长短早晚][多几]",
)
SEVERAL = _any(
    r"and|or|than|versus|vs|three|four|five|each", r"[和与跟及、比]|还是|[两三四五几十][个座家地者国年]|各|每个"
)
LIST_OF_THREE = re.compile(r"、[^、,。]{1,12}[、和与及]|,(?: [\w'%-]{1,20}){1,7},? (?:and|or) \w")
LIST_OF_NAMES = re.compile(r"[^\d、]{2}、[^\d、,。]{2,8}[、和与及]")
MEASURE = _any(
    r"(?:population|area|height|length|depth|distance|gdp|revenue|price|cost|temperature|age|speed|size|diameter)s?"
    r"|weather|born|mass|worth|sales|(?:tall|high|long|deep|larg|bigg|small|old|young|cheap)(?:er|est)",
    r"人口|面积|海拔|高度|长度|距离|gdp|市值|营收|价|[利汇]率|天气|气温|年龄|出生|销[量售]|[涨跌]幅|票房|评分",
)
NEXT_STEP = _any(
    r"then|finally|after that|and if|if not|if so", r"然后|接着|最后|第[二三]步|,查|[,;]再|[,;]并|的话|就[下取发通]"
)
PLANNING = _any(
    r"itinerary|(?:plan|planning|organi[sz]e|arrange) (?:an?|my|our)|(?:travel|trip|meal|study|workout) plan"
    r"|\w{1,9}[- ](?:day|week|long) (?:trip|travel|journey|vacation|holiday|tour)",
    r"行程|攻略|[日天]游|玩.[天周]|自驾|规划[一个下]|(?:帮我|怎么|如何)(?:规划|安排)"
    r"|(?:制[定订]|做|安排).{0,16}计划(?!书)|排一下",
)

# Writing, code and research.
WRITE = _any(
    r"write(?! down)|draft|compose|craft|pen|come up with|outline an?|help me word|prove|reply to|respond to",
    r"(?<![填大小缩手听书么])写(?![的得了字])|起草|草?拟[一个份定]|创作|编[一个写]|作[一首]|模仿|证明(?!了)|起.{0,3}名",
)
MAKE = _any(
    r"create|make|generate|produce|prepare|build|design|develop|compile|put together|structure|give|provide|need|want"
    r"|turn|do an?",
    r"生成|制作|设计|整理|形成|输出|给出|出[个份]|制[定订]|[做出来整弄想回给][一个份首段篇几点我]|出.道"
    r"|要一[个份首段篇]|做成|帮我(?![查找搜看算])",
)
EDIT = _any(
    r"re(?:write|phrase|word|vise)|proofread|polish|edit|paraphrase|shorten|(?:correct|improve|fix) (?:this|the|my)"
    r"|make (?:this|it) (?:sound|more|less|\w+er)",
    r"润色|[改续扩缩重]写|校对|改[得改正一]|修改|优化|压缩到|精简|[帮给]我改|(?:把|将|根据)(?:这|以?下).{0,8}整理成",
)
PIECE = _any(
    r"e-?mail|letter|essay|poem|haiku|limerick|sonnet|story|speech|toast|post|tweet|article|blog|slogans?|taglines?"
    r"|bio|description|introduction|resume|press release|announcement|lyrics|headlines?|captions?|paragraph|survey"
    r"|quiz|ad|(?:an?|this|product|movie|film|book) review|invitation|newsletter|outline|recipe|lesson plan|dialogue"
    r"|song|template",
    r"文案|邮件|[封职荐谢歉请]信|[首句]诗|绝句|故事|小说|[散作论推]文|文章|稿|[祝歌持台]词|致辞|[告传福]语|口号|标题"
    r"|简历|简介|[品我司]介绍|公告|启事|合同|纪要|教案|[对春]联|段子|大纲|[择习试]题|模板|话术|开场白|课件"
    r"|[规策]划[书案]|宣传|问卷|寄语|感言|影评|读后感|请假条|摘要",
)
STYLE = _any(
    r"\d+[- ]words?|tone|style|formal|professional|catchy|persuasive|engaging|creative|compelling|rhym\w+",
    r"\d ?字|[百千]字|字数|语气|风格|口吻|文艺|正式|幽默|押韵|打磨|[写改]得.{1,4}点|要.{2}一?点的",
)
CODE = _any(
    r"functions?|formula|script|(?<!promo )(?<!zip )code|program|class|regexp?|regular expression|sql|query|algorithm"
    r"|component|unit tests?|json|yaml|html|css|python|javascript|typescript|java|rust|bash|api",
    r"代码|函数|脚本|程序|正则|组件|单元测试|爬虫|c\+\+",
)
CODE_TASK = _any(
    r"implement|refactor|debug|def \w+(?=\()",
    r"^(?:请|帮我)?实现|实现一个|用.{1,12}实现|[写现].{0,12}(?:算法|接口)|重构|报错|的.{0,10}代码|```",
)
RESEARCH = _any(
    r"research|investigate|survey (?:the|recent|of)|deep dive|dig into|due diligence|feasibility|literature review"
    r"|white ?paper|state of the art"
    r"|(?:market|competit\w+|industry|comparative) (?:analysis|landscape|report|entry)",
    r"调研|研究(?![生员所院])|调查(?!问卷)|综述|可行性|白皮书|(?:竞品|行业|市场|全景|对比)分析|梳理|盘点|考察|论证",
)
GATHER = _any(
    r"gather|collect|look (?:up|into|at)|search|find|read|go through|study",
    r"[收搜]集|汇总|检索|查[一阅查找下询]|搜[索一]|找[几出一]|了解|整理.{0,12}(?:近|以来|目前)",
)
SOURCES = _any(
    r"sources|cit(?:e|ing|ations)|references|evidence|statistics|up-to-date"
    r"|(?:latest|recent|current) (?:data|figures|news)",
    r"[开关方]资料|来源|出处|引用|数据支撑|最新|近.{1,2}年|实时|真实数据",
)
ANALYSE = _any(
    r"analy[sz]e|analysis|assess|evaluate|compare|examine|explor(?:e|ing)",
    r"分析|评[估述]|对比|比较|统计|复盘|探讨|总结",
)
REPORT = _any(
    r"report|brief(?:ing)?|memo|review of|summary|overview|guide|proposal|strategy|recommendations?|propose|newsletter"
    r"|thesis",
    r"报告|[周月年日简汇]报|方案|建议|指[南引]|手册|清单|行程单|预算表|备忘录|计划书|结论|[度成份]总结|复盘|ppt",
)
FACET = _any(
    r"comprehensive|in-depth|trends?|markets?|industry|players|competitors|regulations?|polic(?:y|ies)|risks|outlook"
    r"|impacts?|effects|challenges|approaches|funding|forecasts|case studies|global|evidence|adoption|investments?"
    r"|landscape|strategies|implications|developments|advances|sectors?|technolog\w+|economics?|growth|historical"
    r"|future",
    r"深[入度]|全面|系统|综合|现状|趋势|前景|进展|格局|产业|行业|领域|赛道|市场|政策|监管|影响|风险|挑战|瓶颈|模式"
    r"|案例|国内外|全球|未来|主[要流]|发展|技术路线|规模|竞争|优劣|机制|演[变进]|各国|国际|应用|投资|预测|策略|因素",
)

# Messages that lean on the one before.
ELLIPSIS = re.compile(r"^(?:and|what about|how about|same for|now|also)\b|^(?:那|还有|换成|如果是|要是)|呢\W{0,3}$")
CARRY_ON = re.compile(
    r"(?:yes|yeah|yep|sure|go on|go ahead|continue|(?:try )?again|do it"
    r"|继续|是的?|对|好|好的|ok(?:ay)?|可以|行|确认|重试)\W*"
)
REVISE = _any(
    r"(?:short|long|simpl|funni|warm|friendli|punchi|clear)er|(?:more|less|too) \w+|make it|add|remove|drop|mention"
    r"|change|replace|instead|another|tone|version|try again",
    r"[短长]一?[点些]|一[点些]|再[来写短长简]|太.{1,4}了|[改换删]|加[上个一点入]|去掉|补充|语气|风格|重[写来新]|不够"
    r"|别用|不要",
)
REFERS_BACK = _any(r"that|this|it|they|sure|wrong|^why(?=\W{0,3}$)", r"[这那它错]|确定|^为[什啥]么?\W{0,3}$")
