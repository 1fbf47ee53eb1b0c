<?xml version="1.0" encoding="UTF-8"?>
{% from "question.html" import stem %}
<quiz>
  <question type="category">
    <category><text>$course$/top/{{ title | replace("/", "//") }}</text></category>
  </question>
{% for question in questions %}
{% set share = 100 / question.points %}
  <question type="multichoice">
    <name><text>{{ question.title }}</text></name>
    <questiontext format="html">
      <text>{{ stem(question, "@@PLUGINFILE@@") | forceescape }}</text>
      <file name="{{ question.image }}" path="/" encoding="base64">{{ images[question.image] }}</file>
    </questiontext>
    <defaultgrade>{{ question.points }}</defaultgrade>
    <single>{{ question.single | lower }}</single>
    <shuffleanswers>0</shuffleanswers>
    <answernumbering>none</answernumbering>
{% for name, right in question.choices.items() %}
    <answer fraction="{{ (share if right else 0 if question.single else -share) | points(5) }}" format="html"><text>{{ name | escape | forceescape }}</text></answer>
{% endfor %}
  </question>
{% endfor %}
</quiz>
