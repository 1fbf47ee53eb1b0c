<?xml version="1.0" encoding="UTF-8"?>
{% from "question.html" import stem %}
{% macro field(label, entry) -%}
<qtimetadatafield><fieldlabel>{{ label }}</fieldlabel><fieldentry>{{ entry }}</fieldentry></qtimetadatafield>
{%- endmacro %}
<questestinterop xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2">
  <assessment ident="{{ ident }}" title="{{ title }}">
    <qtimetadata>{{ field("cc_maxattempts", 1) }}</qtimetadata>
    <section ident="root_section">
{% for question in questions %}
{% set first = 100 * loop.index %}
      <item ident="{{ ident }}_{{ loop.index }}" title="{{ question.title }}">
        <itemmetadata>
          <qtimetadata>
            {{ field("question_type", "multiple_choice_question" if question.single else "multiple_answers_question") }}
            {{ field("points_possible", question.points) }}
          </qtimetadata>
        </itemmetadata>
        <presentation>
          <material><mattext texttype="text/html">{{ stem(question, "%24IMS-CC-FILEBASE%24/" ~ ident) | forceescape }}</mattext></material>
          <response_lid ident="response1" rcardinality="{{ 'Single' if question.single else 'Multiple' }}">
            <render_choice>
{% for name in question.choices %}
              <response_label ident="{{ first + loop.index }}"><material><mattext texttype="text/plain">{{ name }}</mattext></material></response_label>
{% endfor %}
            </render_choice>
          </response_lid>
        </presentation>
        <resprocessing>
          <outcomes><decvar maxvalue="100" minvalue="0" varname="SCORE" vartype="Decimal"/></outcomes>
          <respcondition continue="No">
            <conditionvar>
{% if not question.single %}
              <and>
{% endif %}
{% for right in question.choices.values() %}
{% if right %}
                <varequal respident="response1">{{ first + loop.index }}</varequal>
{% elif not question.single %}
                <not><varequal respident="response1">{{ first + loop.index }}</varequal></not>
{% endif %}
{% endfor %}
{% if not question.single %}
              </and>
{% endif %}
            </conditionvar>
            <setvar action="Set" varname="SCORE">100</setvar>
          </respcondition>
        </resprocessing>
      </item>
{% endfor %}
    </section>
  </assessment>
</questestinterop>
